// A kernel that includes none of the headers. It is given no tensors, and does nothing.
#include <cstdint>

extern "C" [[gnu::visibility("default")]] void kernel_entry(std::int64_t* /*args*/) {}
