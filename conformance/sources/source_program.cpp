#include "conformance/sources/source_program.h"

#include <fmt/core.h>

#include <algorithm>

#include "props/program/file.h"

namespace lockstep::conformance {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostObjectBytes = std::size_t{4} << 30;

// The orchestration, then each kernel. So are the paths below.
std::vector<Unit> units_of(const SourceFile& file) {
  const props::Sources& sources = file.sources;
  const bool has_bf16 =
      std::ranges::count(file.program.tensors, DType::kBf16, &props::Tensor::dtype) != 0;
  std::vector<Unit> units{{sources.directory / sources.orchestration, Unit::Role::kOrchestration}};
  for (const props::SourceKernel& kernel : sources.kernels) {
    units.push_back({sources.directory / kernel.source,
                     kernel.is_aic ? Unit::Role::kAicKernel : Unit::Role::kAivKernel, has_bf16});
  }
  return units;
}

std::vector<fs::path> saved_paths(const props::Sources& sources, const Arch& arch,
                                  const fs::path& directory) {
  const auto path = [&](std::string_view role, const fs::path& source) {
    return directory / arch.name / fmt::format("{}-{}.so", role, source.stem().native());
  };
  std::vector<fs::path> paths{path("orchestration", sources.orchestration)};
  for (const props::SourceKernel& kernel : sources.kernels) {
    paths.push_back(
        path(fmt::format("{}{}", kernel.is_aic ? "aic" : "aiv", kernel.id), kernel.source));
  }
  return paths;
}

pto::Objects objects_at(const props::Sources& sources, std::span<const fs::path> paths) {
  pto::Objects objects{sources.orchestration, paths.front(), sources.entry};
  for (const props::SourceKernel& kernel : sources.kernels) {
    objects.kernels.push_back({kernel.id, kernel.is_aic ? CoreType::kAic : CoreType::kAiv,
                               kernel.name, paths[objects.kernels.size() + 1]});
  }
  return objects;
}

}  // namespace

Result<pto::Objects> compile_objects(const SourceFile& file, const Arch& arch,
                                     const Toolchain& toolchain) {
  Result<Compiled> compiled = compile(units_of(file), arch, toolchain);
  LOCKSTEP_TRY(compiled);
  return objects_at(file.sources, compiled->objects);
}

Status save_objects(const SourceFile& file, const pto::Objects& objects, const Arch& arch,
                    const fs::path& directory) {
  const std::vector<fs::path> paths = saved_paths(file.sources, arch, directory);
  std::error_code reported_by_the_write;
  fs::create_directories(paths.front().parent_path(), reported_by_the_write);
  props::FileBatch batch;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    Result<std::string> bytes = props::read_file(
        index == 0 ? objects.orchestration : objects.kernels[index - 1].path, kMostObjectBytes);
    LOCKSTEP_TRY(bytes);
    LOCKSTEP_TRY(batch.add(paths[index], std::as_bytes(std::span(*bytes))));
  }
  return batch.commit();
}

Result<pto::Objects> saved_objects(const SourceFile& file, const Arch& arch,
                                   const fs::path& directory) {
  const std::vector<Unit> units = units_of(file);
  const std::vector<fs::path> paths = saved_paths(file.sources, arch, directory);
  for (std::size_t index = 0; index < paths.size(); ++index) {
    std::error_code no_object;
    std::error_code no_source;
    const fs::file_time_type built = fs::last_write_time(paths[index], no_object);
    const fs::file_time_type edited = fs::last_write_time(units[index].source, no_source);
    if (!no_object && (no_source || edited <= built)) continue;
    return fail(ErrorCode::kIoError, fmt::format("{} is {}; run `lockstep compile` again",
                                                 in_quotes(paths[index].native()),
                                                 no_object ? "missing" : "older than its source"));
  }
  return objects_at(file.sources, paths);
}

Result<std::unique_ptr<SourceProgram>> SourceProgram::load(const SourceFile& file,
                                                           const pto::Objects& objects,
                                                           const Arch& arch,
                                                           pto::Monitor* monitor) {
  std::unique_ptr<SourceProgram> loaded(new SourceProgram(file.program, arch));
  RunArgs args = loaded->tensors_.args();
  for (const std::uint64_t bits : file.sources.scalars) args.scalar(bits);
  Result<std::unique_ptr<pto::Executable>> executable =
      pto::Executable::load(loaded->worker_, objects, std::move(args), monitor);
  LOCKSTEP_TRY(executable);
  loaded->executable_ = std::move(*executable);
  return loaded;
}

}  // namespace lockstep::conformance
