#include "host/loader/load_module.hpp"
#include "host/video/picture_reader.hpp"

namespace rpca {

const Codecs& codecs() {
  static const Codecs& loaded = *load_module<decltype(rpca_codecs)>("codecs", "rpca_codecs")();
  return loaded;
}

}  // namespace rpca
