#include "conformance/sources/compiler.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <thread>

#include "conformance/process/pipe.h"
#include "conformance/sources/object_cache.h"
#include "props/program/file.h"
#include "runtime/base/scope_exit.h"
#include "runtime/execute/threaded.h"
#include "runtime/packet/image.h"

namespace lockstep::conformance {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// The first errors are the ones that matter.
constexpr std::size_t kMostOutputShown = 16 << 10;
constexpr std::size_t kMostRuleBytes = 64 << 20;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path full_path(const fs::path& path) {
  std::error_code ignored;
  return fs::absolute(path, ignored);
}

Result<fs::path> find_headers() {
  std::error_code failure;
  const fs::path prefix = fs::read_symlink("/proc/self/exe", failure).parent_path().parent_path();
  fs::path headers = prefix / "include/lockstep/pto";
  if (fs::exists(headers / "pto_orchestration_api.h", failure)) return headers;
  return fail(ErrorCode::kIoError,
              fmt::format("Lockstep's headers are not in {}; install it with `cmake --install`",
                          in_quotes(headers.native())));
}

fs::path cache_directory(const Toolchain& toolchain) {
  if (!toolchain.cache.empty()) return toolchain.cache;
  const std::string shared = environment("XDG_CACHE_HOME");
  if (!shared.empty()) return fs::path(shared) / "lockstep";
  const std::string home = environment("HOME");
  return home.empty() ? ".lockstep-cache" : fs::path(home) / ".cache/lockstep";
}

// Its output goes to a file. Returns whether it succeeded.
Result<bool> run_program(const Words& words, const fs::path& output) {
  std::vector<char*> argv;
  for (const std::string& word : words) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  const ScopeExit destroy([&files] { posix_spawn_file_actions_destroy(&files); });
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  if (const int cause = posix_spawnp(&child, argv[0], &files, nullptr, argv.data(), environ)) {
    return fail(ErrorCode::kIoError,
                fmt::format("cannot run the compiler {}: {}; name one with --cxx",
                            in_quotes(words[0]), std::generic_category().message(cause)));
  }
  return reap(child) == 0;
}

// One compiler and its search path. Any thread may call.
class Compiler {
 public:
  Compiler(const Toolchain& toolchain, const Arch& arch, ObjectCache cache, fs::path headers)
      : toolchain_(toolchain),
        chip_flag_(fmt::format("-DLOCKSTEP_PTO_COUNTER_HZ={}ULL", arch.counter_hz)),
        cache_(std::move(cache)),
        headers_(std::move(headers)) {}

  Status prepare() {
    std::error_code absent;
    for (const std::string& given : toolchain_.include_directories) {
      const fs::path directory = full_path(given);
      if (!fs::is_directory(directory, absent)) {
        return fail(ErrorCode::kIoError, fmt::format("-I {}: no such directory", in_quotes(given)));
      }
      users_.push_back(directory);
      for (const char* below : {"include", "include/pto", "pto"}) {
        const fs::path marker = std::string_view(below) == "include" ? "include/pto" : below;
        if (fs::is_directory(directory / marker, absent)) users_.push_back(directory / below);
      }
    }
    // `-v` gives its version, its configuration and where it is installed.
    Result<fs::path> workspace = cache_.make_workspace();
    LOCKSTEP_TRY(workspace);
    const ScopeExit remove([&] { fs::remove_all(*workspace, absent); });
    LOCKSTEP_TRY(run_program({toolchain_.compiler, "-v"}, *workspace / "output"));
    identity_ = props::read_file(*workspace / "output", kMostOutputShown).value_or("");
    for (const char* name : {"CPATH", "CPLUS_INCLUDE_PATH"}) identity_ += environment(name) + '\0';
    // A flag may hold a relative path.
    if (!toolchain_.flags.empty()) identity_ += full_path(".");
    return {};
  }

  Result<fs::path> object_for(const Unit& unit, std::atomic<std::size_t>& compilations) const {
    std::error_code absent;
    if (!fs::is_regular_file(unit.source, absent)) {
      return fail(ErrorCode::kIoError,
                  fmt::format("there is no source file {}", in_quotes(unit.source.native())));
    }
    Words words = command_for(unit);
    Recipe recipe{identity_, users_, "/common/platform_config.h", chip_flag_};
    for (const std::string& word : words) recipe.command += word + '\0';
    recipe.search_path.push_back(full_path(unit.source).parent_path());
    if (std::optional<fs::path> found = cache_.find(recipe)) return *found;

    ++compilations;
    Result<fs::path> workspace = cache_.make_workspace();
    LOCKSTEP_TRY(workspace);
    const ScopeExit remove([&] { fs::remove_all(*workspace, absent); });
    // By the clock that stamps files.
    const fs::file_time_type started = fs::last_write_time(*workspace, absent);
    words.insert(words.end(), {chip_flag_, "-MD", "-MT", "object", "-MF", *workspace / "rule", "-o",
                               *workspace / "object"});
    Result<bool> succeeded = run_program(words, *workspace / "output");
    LOCKSTEP_TRY(succeeded);
    if (!*succeeded) return complaint(unit, *workspace / "output");
    const std::string rule = props::read_file(*workspace / "rule", kMostRuleBytes).value_or("");
    return cache_.add(recipe, *workspace / "object", parse_dependencies(rule), started);
  }

 private:
  [[nodiscard]] Words command_for(const Unit& unit) const {
    // The object carries its own C++ library, since the compiler's may be newer than this
    // program's, and binds to that. Without fused multiply-adds, results are the same on any host.
    Words words{toolchain_.compiler, "-shared",           "-fPIC",
                "-pthread",          "-ffp-contract=off", "-static-libstdc++",
                "-static-libgcc",    "-Wno-attributes",   "-Wl,-Bsymbolic,--exclude-libs,ALL"};
    std::vector<fs::path> search_path = users_;
    if (unit.role == Unit::Role::kOrchestration) {
      words.insert(words.end(), {"-std=c++17", "-O1"});
      search_path.insert(search_path.begin(), headers_);
    } else {
      words.insert(
          words.end(),
          {"-std=c++23", "-O2", "-fpermissive", "-D__CPU_SIM", "-DPTO_CPU_MAX_THREADS=1",
           "-DNDEBUG", unit.role == Unit::Role::kAicKernel ? "-D__DAV_CUBE__" : "-D__DAV_VEC__"});
      if (unit.needs_bf16) words.emplace_back("-DPTO_CPU_SIM_ENABLE_BF16");
      search_path.push_back(headers_);
    }
    for (const fs::path& directory : search_path) words.push_back("-I" + directory.native());
    words.insert(words.end(), {"-x", "c++", full_path(unit.source), "-x", "none"});
    words.insert(words.end(), toolchain_.flags.begin(), toolchain_.flags.end());
    return words;
  }

  [[nodiscard]] std::unexpected<Error> complaint(const Unit& unit, const fs::path& output) const {
    std::string said = props::read_file(output, kMostOutputShown).value_or("");
    if (said.size() == kMostOutputShown) said += "\n[and more]";
    while (said.ends_with('\n')) said.pop_back();
    if (said.contains("pto-inst.hpp")) {
      said +=
          "\nKernels that use pto-isa need -I with its directory, and --cxx with GCC 14 or newer.";
    }
    return fail(ErrorCode::kInvalidProgram,
                fmt::format("{} cannot compile {}:\n{}", toolchain_.compiler,
                            in_quotes(unit.source.native()), said));
  }

  const Toolchain& toolchain_;
  std::string chip_flag_;
  ObjectCache cache_;
  fs::path headers_;
  std::vector<fs::path> users_;
  std::string identity_;
};

}  // namespace

Result<Compiled> compile(std::span<const Unit> units, const Arch& arch,
                         const Toolchain& toolchain) {
  Result<fs::path> headers = find_headers();
  LOCKSTEP_TRY(headers);
  Result<ObjectCache> cache = ObjectCache::open(cache_directory(toolchain));
  LOCKSTEP_TRY(cache);
  Compiler compiler(toolchain, arch, std::move(*cache), std::move(*headers));
  LOCKSTEP_TRY(compiler.prepare());

  // Of units that are alike, only the first is compiled.
  const auto first_like = [units](const Unit& unit) {
    return static_cast<std::size_t>(std::ranges::find(units, unit) - units.begin());
  };
  std::vector<Result<fs::path>> objects(units.size());
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> compilations = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < units.size(); index = next++) {
      if (first_like(units[index]) != index) continue;
      objects[index] =
          or_out_of_memory([&] { return compiler.object_for(units[index], compilations); });
      if (!objects[index]) next = units.size();
    }
  };
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min<std::size_t>(default_host_threads(), units.size())) {
      helpers.emplace_back(work);
    }
    work();
  }
  Compiled compiled{.compilations = compilations};
  for (const Unit& unit : units) {
    const Result<fs::path>& object = objects[first_like(unit)];
    if (!object) return std::unexpected(object.error());
    compiled.objects.push_back(*object);
  }
  return compiled;
}

}  // namespace lockstep::conformance
