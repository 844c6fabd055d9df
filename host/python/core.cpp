// The extension rpca_gpu._core: the public C++ interface as it is. The package beside it adds the comforts.

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "call.hpp"
#include "rpca/rpca.hpp"

namespace rpca::python {
namespace {

Setting to_setting(nb::handle items) {
  Setting setting;
  for (const nb::handle item : items) {
    if (nb::isinstance<nb::bytes>(item)) {
      const auto text = nb::borrow<nb::bytes>(item);
      setting.items.emplace_back(std::string(text.c_str(), text.size()));
    } else if (nb::isinstance<nb::dict>(item)) {
      setting.items.emplace_back(to_table(nb::borrow<nb::dict>(item)));
    } else {
      setting.items.emplace_back(to_array(item));
    }
  }
  return setting;
}

Settings to_settings(const nb::dict& given) {
  Settings settings;
  for (const auto [key, items] : given) settings[nb::cast<std::string>(key)] = to_setting(items);
  return settings;
}

nb::dict describe(const SolverSummary& summary) {
  nb::dict figures;
  figures["iterations"] = summary.iterations;
  figures["rank"] = summary.rank;
  figures["residual"] = summary.residual;
  figures["objective"] = summary.objective;
  figures["converged"] = summary.stop_reason == StopReason::kConverged;
  figures["lambda_"] = summary.lambda;
  figures["rho"] = summary.rho;
  figures["tolerance"] = summary.tolerance;
  figures["sampled_rows"] = summary.sampled_rows;
  return figures;
}

nb::tuple decompose_matrix(nb::handle given, std::optional<std::pair<nb::object, nb::object>> out,
                           const SolverOptions& options, Call& call) {
  const Array matrix = to_array(given);
  if (!out) {
    const Decomposition parts = call.run([&] { return decompose(matrix, options, call.execution); });
    return nb::make_tuple(from_array(parts.low_rank), from_array(parts.sparse), describe(parts.summary));
  }
  const Array low_rank = to_array(out->first);
  const Array sparse = to_array(out->second);
  const SolverSummary summary =
      call.run([&] { return decompose_into(matrix, low_rank, sparse, options, call.execution); });
  return nb::make_tuple(out->first, out->second, describe(summary));
}

/// `job` takes inputs, settings and an execution.
template <class Job>
auto run_with(const Job& job, const nb::list& given_inputs, const nb::dict& given, Call& call) {
  const Setting inputs = to_setting(given_inputs);
  const Settings settings = to_settings(given);
  return call.run([&] { return job(inputs, settings, call.execution); });
}

template <auto Function>
auto run_function(const nb::list& inputs, const nb::dict& settings, Call& call) {
  return run_with(Function, inputs, settings, call);
}

template <auto Method>
auto run_method(const Pca& model, const nb::list& inputs, const nb::dict& settings, Call& call) {
  return run_with(std::bind_front(Method, &model), inputs, settings, call);
}

template <auto Method>
nb::object array_of(const Pca& model) {
  return from_array((model.*Method)());
}

/// A message may quote a file's name or contents, which need not be UTF-8.
template <class Thrown>
nb::object bind_error(nb::module_& module, const char* name, nb::handle bases) {
  const nb::object type =
      nb::steal(PyErr_NewException((std::string("rpca_gpu.") + name).c_str(), bases.ptr(), nullptr));
  module.attr(name) = type;
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* python_type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Thrown& error) {
          PyErr_SetObject(static_cast<PyObject*>(python_type), from_text(error.what()).ptr());
        }
      },
      type.ptr());
  return type;
}

void bind_errors(nb::module_& module) {
  const nb::object error = bind_error<Error>(module, "Error", PyExc_RuntimeError);
  bind_error<InputError>(module, "InputError", nb::make_tuple(error, nb::handle(PyExc_ValueError)));
  const nb::object device = bind_error<DeviceError>(module, "DeviceError", error);
  bind_error<OutOfMemory>(module, "OutOfMemory", nb::make_tuple(device, nb::handle(PyExc_MemoryError)));
}

void bind_types(nb::module_& module) {
  nb::class_<Call>(module, "Call")
      .def(nb::init<nb::callable, std::optional<std::string>, std::optional<int>,
                    std::optional<std::int64_t>>(),
           nb::arg("progress"), nb::arg("device") = nb::none(), nb::arg("threads") = nb::none(),
           nb::arg("memory") = nb::none())
      .def_prop_ro("warnings", [](const Call& call) { return from_texts(call.warnings); });
  nb::class_<SolverOptions>(module, "SolverOptions")
      .def(
          "__init__",
          [](SolverOptions* options, bool is_fast, std::optional<double> lambda, std::optional<double> rho,
             std::optional<double> tolerance, std::optional<int> max_iterations) {
            new (options) SolverOptions{is_fast ? Accuracy::kFast : Accuracy::kExact, lambda, rho, tolerance};
            if (max_iterations) options->max_iterations = *max_iterations;
          },
          nb::arg("is_fast"), nb::arg("lambda_").none(), nb::arg("rho").none(), nb::arg("tolerance").none(),
          nb::arg("max_iterations").none());
  nb::class_<Results>(module, "Results")
      .def_prop_ro("folder", &Results::folder)
      .def("file", &Results::file)
      .def("table", [](const Results& results, const std::string& name) {
        const Table table = [&] {
          const nb::gil_scoped_release unlocked;
          return results.table(name);
        }();
        return from_table(table);
      });
}

void bind_functions(nb::module_& module) {
  module.def("version", version);
  module.def("to_device", [](nb::handle given, const std::string& device, Call& call) {
    const Array array = to_array(given);
    return from_array(call.run([&] { return to_device(array, device); }));
  });
  module.def("decompose", decompose_matrix, nb::arg("matrix"), nb::arg("out").none(), nb::arg("options"),
             nb::arg("call"));
  module.def("run_config", [](const std::filesystem::path& config, const nb::dict& given, Call& call) {
    const Settings settings = to_settings(given);
    return call.run([&] { return run_config(config, settings, call.execution); });
  });
  module.def("run", [](const std::string& job, const nb::list& inputs, const nb::dict& settings, Call& call) {
    return run_with(std::bind_front(run, job), inputs, settings, call);
  });
  module.def("separate", run_function<separate>);
  module.def("track", run_function<track>);
  module.def("link", run_function<link>);
}

void bind_pca(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  nb::class_<Pca>(module, "Pca")
      .def_static("fit", run_function<&Pca::fit>)
      .def_static("load", &Pca::load, unlocked)
      .def("updated", run_method<&Pca::updated>)
      .def("apply", run_method<&Pca::apply>)
      .def("save", &Pca::save, unlocked)
      .def("components", array_of<&Pca::components>)
      .def("mean", array_of<&Pca::mean>)
      .def("scale", array_of<&Pca::scale>)
      .def("variances", array_of<&Pca::variances>)
      .def("total_variance", &Pca::total_variance)
      .def("examples", &Pca::examples);
}

}  // namespace
}  // namespace rpca::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares the parameter.
NB_MODULE(_core, module) {
  rpca::python::bind_errors(module);
  rpca::python::bind_types(module);
  rpca::python::bind_functions(module);
  rpca::python::bind_pca(module);
}
