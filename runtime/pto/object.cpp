#include "runtime/pto/object.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <span>
#include <string_view>

#include "runtime/packet/image.h"

namespace lockstep::pto {
namespace {

// What an object imports, or passes to dlsym, in order to wait. Standard condition variables,
// semaphores, latches and atomic waits all bring one of these. pthread_cond_wait would say nothing,
// since some C++ libraries use it to initialise statics.
constexpr std::array<std::string_view, 12> kWaysToWait{"pto_sim_get_pipe_shared_state",
                                                       "pto_cpu_sim_get_shared_storage",
                                                       "pthread_cond_signal",
                                                       "pthread_cond_timedwait",
                                                       "pthread_cond_clockwait",
                                                       "condition_variable4wait",
                                                       "pthread_barrier_wait",
                                                       "sem_wait",
                                                       "sem_timedwait",
                                                       "sched_yield",
                                                       "nanosleep",
                                                       "usleep"};

struct Search {
  ElfW(Addr) base;
  bool found = false;
};

int search_segments(dl_phdr_info* object, std::size_t /*size*/, void* data) {
  Search& search = *static_cast<Search*>(data);
  if (object->dlpi_addr != search.base) return 0;
  // In memory, an object built with ASan has poison between its constants.
  std::ifstream file(object->dlpi_name, std::ios::binary);
  for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_R | PF_W)) != PF_R) continue;
    std::string bytes(segment.p_filesz, '\0');
    file.seekg(static_cast<std::streamoff>(segment.p_offset)).read(bytes.data(), std::ssize(bytes));
    search.found |= std::ranges::any_of(
        kWaysToWait, [&bytes](std::string_view name) { return bytes.contains(name); });
  }
  return 1;
}

}  // namespace

Result<Object> Object::load(const std::filesystem::path& path, const std::string& name) {
  std::error_code ignored;
  void* handle = dlopen(std::filesystem::absolute(path, ignored).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle != nullptr) return Object(handle);
  const char* why = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps it per thread.
  return fail(ErrorCode::kInvalidProgram,
              fmt::format("cannot load the object of {}: {}", in_quotes(name), why));
}

void* Object::symbol(const char* name) const { return dlsym(handle_, name); }

bool Object::may_wait() const {
  link_map* map = nullptr;
  invariant(dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0, "it is loaded");
  Search search{map->l_addr};
  dl_iterate_phdr(search_segments, &search);
  return search.found;
}

}  // namespace lockstep::pto
