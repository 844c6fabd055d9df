#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <iterator>
#include <random>
#include <sstream>

#include "host/io/csv_writer.hpp"
#include "host/io/npy.hpp"
#include "tests/support/scratch_folder.hpp"

namespace rpca {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;
using testing::StartsWith;
using testing::ThrowsMessage;

std::string npy_bytes(const std::string& type, const std::string& shape, const std::string& data,
                      char version = 1) {
  const std::string header = "{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + ", }\n";
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

template <class T>
std::vector<T> read_all(const NpyReader& reader) {
  std::vector<T> values(static_cast<std::size_t>(reader.size()));
  reader.read(0, reader.size(), values.data());
  return values;
}

class Files : public testing::Test {
 protected:
  template <class T = double>
  std::vector<T> read(const std::string& bytes) {
    return read_all<T>(NpyReader(folder.write("a.npy", bytes)));
  }
  void expect_refused(const std::string& bytes, const std::string& cause) {
    EXPECT_THAT([&] { read(bytes); }, ThrowsMessage<InputError>(AllOf(HasSubstr("a.npy"), HasSubstr(cause))));
  }

  test::ScratchFolder folder;
};

TEST_F(Files, NpyReadsEveryKindOfElement) {
  EXPECT_THAT(read(npy_bytes("'|b1'", "(2,)", "\1\0"s)), ElementsAre(1, 0));
  EXPECT_THAT(read(npy_bytes("'|i1'", "(1L, 1L)", "\xFE")), ElementsAre(-2));
  EXPECT_THAT(read(npy_bytes("'<u2'", "()", "\1\2", 2)), ElementsAre(513));
  EXPECT_THAT(read(npy_bytes("'>u2'", "(1,)", "\1\2", 3)), ElementsAre(258));
  EXPECT_THAT(read(npy_bytes("'>i8'", "(1,)", std::string(8, '\xFF'))), ElementsAre(-1));
  EXPECT_THAT(read(npy_bytes("'>f4'", "(1,)", "\xC0\x20\0\0"s)), ElementsAre(-2.5));
  EXPECT_THAT(read(npy_bytes("'>f2'", "(5,)", "\xC1\0\x7B\xFF\0\1\x7C\0\x7E\0"s)),
              ElementsAre(-2.5, 65504, 0x1p-24, INFINITY, IsNan()));
}

TEST_F(Files, NpyRoundsAndClampsToIntegers) {
  const std::string bytes = npy_bytes("'>f2'", "(4,)", "\xC1\0\x41\x80\x7B\xFF\x7E\0"s);
  EXPECT_THAT(read<std::uint8_t>(bytes), ElementsAre(0, 3, 255, 0));
  EXPECT_THAT(read<std::uint16_t>(bytes), ElementsAre(0, 3, 65504, 0));
}

TEST_F(Files, NpyNamesWhatIsWrong) {
  expect_refused("1,2\n3,4\n", "not a .npy file");
  expect_refused("PK\3\4", ".npz");
  expect_refused(npy_bytes("'<c8'", "(1,)", "12345678"), "complex");
  expect_refused(npy_bytes("[('shape', '<f4')]", "(1,)", "1234"), "records");
  expect_refused(npy_bytes("'<f4'", "(100000, 100000)", "1234"), "cut short");
  expect_refused(npy_bytes("'<f4'", "(4294967296, 4294967296)", ""), "damaged");
  expect_refused(npy_bytes("'<f4'", "(-1, -1)", "1234"), "damaged");
  const std::string whole = npy_bytes("'|u1'", "(2,)", "12");
  for (std::size_t length = 0; length < whole.size(); ++length) expect_refused(whole.substr(0, length), "");
}

TEST_F(Files, NpyIsWrittenInAnyOrderAndValidOnlyWhenFinished) {
  const std::vector<float> values{1, 2, 3, 4, 5, 6};
  NpyWriter writer(folder / "a.npy", kNpyType<float>, {2, 3}, NpyOrder::kFortran);
  writer.write(4, 2, &values[4]);
  EXPECT_THROW(writer.finish(), Error);
  writer.write(0, 4, values.data());
  EXPECT_THROW(NpyReader(folder / "a.npy"), InputError);
  writer.finish();

  EXPECT_THAT(
      test::read_file(folder / "a.npy"),
      StartsWith("\x93NUMPY\1\0\xF6\x0F{'descr': '<f4', 'fortran_order': True, 'shape': (2, 3, ), }"s));
  const NpyReader reader(folder / "a.npy");
  EXPECT_EQ(reader.order(), NpyOrder::kFortran);
  reader.release(1, 5);
  EXPECT_EQ(read_all<float>(reader), values);
}

TEST_F(Files, NpyGrowsAlongItsFirstAxis) {
  const std::vector<std::uint8_t> frame{1, 2};
  NpyWriter writer(folder / "a.npy", kNpyType<std::uint8_t>, {NpyWriter::kGrowing, 1, 2});
  for (int count = 0; count < 3; ++count) writer.append(2, frame.data());
  writer.finish();
  const NpyReader reader(folder / "a.npy");
  EXPECT_THAT(reader.shape(), ElementsAre(3, 1, 2));
  EXPECT_THAT(read_all<float>(reader), ElementsAre(1, 2, 1, 2, 1, 2));
}

TEST_F(Files, AFullDiskIsNamed) {
  EXPECT_THAT([] { write_file("/dev/full", "a"); }, ThrowsMessage<Error>(HasSubstr("free some space")));
}

TEST_F(Files, AFailedReplacementLeavesNothingBehind) {
  std::filesystem::create_directory(folder / "taken");
  EXPECT_THROW(replace_file(folder / "taken", "a"), InputError);
  std::filesystem::remove(folder / "taken");
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_F(Files, CsvKeepsTextAsTextAndGapsEmpty) {
  CsvWriter table(folder / "a.csv", {"name", "x", "y"});
  table.row("=1+1", -3, 0.1F);
  table.row("a \"b\", c"s, std::optional<double>(), NAN);
  table.finish();
  EXPECT_EQ(test::read_file(folder / "a.csv"), "name,x,y\n'=1+1,-3,0.1\n\"a \"\"b\"\", c\",,\n");
}

TEST_F(Files, CsvNumbersReadBackExactly) {
  std::mt19937_64 random(1);
  std::vector<double> written(20000);
  CsvWriter table(folder / "a.csv", {"x"});
  for (double& value : written) {
    value = -std::bit_cast<double>(random() >> 2U);
    table.row(value);
  }
  table.finish();
  std::istringstream text(test::read_file(folder / "a.csv").substr(2));
  EXPECT_EQ(std::vector<double>(std::istream_iterator<double>(text), {}), written);
}

}  // namespace
}  // namespace rpca
