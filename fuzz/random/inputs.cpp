#include "fuzz/random/inputs.h"

#include <algorithm>
#include <set>

#include "fuzz/packet/mutator.h"
#include "props/program/file.h"
#include "props/program/limits.h"
#include "runtime/base/checksum.h"

namespace lockstep::fuzz {
namespace {

std::size_t change_bytes(std::uint8_t* data, std::size_t size, std::size_t most, Random& random) {
  if (size == 0) return 0;
  const std::uint32_t at = random.below(static_cast<std::uint32_t>(size));
  const std::size_t length = std::min<std::size_t>(1 + random.below(8), size - at);
  switch (random.below(5)) {
    case 0: data[at] ^= 1 << random.below(8); break;
    case 1: data[at] = static_cast<std::uint8_t>(random.next()); break;
    case 2: data[at] = data[random.below(static_cast<std::uint32_t>(size))]; break;
    case 3:
      std::shift_left(data + at, data + size, static_cast<std::ptrdiff_t>(length));
      return size - length;
    default:
      if (size + length > most) break;
      std::copy_backward(data + at, data + size, data + size + length);
      return size + length;
  }
  return size;
}

// A ByteMutator has no state, so the bytes are their own seed.
std::size_t change_by_checksum(std::uint8_t* data, std::size_t size, std::size_t most) {
  Random random(checksum(std::as_bytes(std::span(data, size))) + most);
  return change_bytes(data, size, most, random);
}

}  // namespace

Result<RandomInputs> RandomInputs::open(const std::filesystem::path& folder, InputForm form,
                                        std::uint64_t seed) {
  std::error_code leaves_it_empty;
  const std::set<std::filesystem::path> files(
      std::filesystem::directory_iterator(folder, leaves_it_empty), {});
  if (files.empty()) return fail(ErrorCode::kIoError, folder.string() + " has no seeds");
  RandomInputs inputs(form, Random(seed).next());
  for (const std::filesystem::path& file : files) {
    const Result<std::string> bytes = props::read_file(file, props::kMaxFileBytes);
    LOCKSTEP_TRY(bytes);
    inputs.seeds_.emplace_back(bytes->begin(), bytes->end());
  }
  return inputs;
}

Input RandomInputs::next() {
  if (seeds_given_ < seeds_.size()) return seeds_[seeds_given_++];
  if (form_ == InputForm::kChoices && random_.below(4) != 0) {
    input_.resize(64U << random_.below(6));
    for (std::uint8_t& byte : input_) byte = static_cast<std::uint8_t>(random_.next());
    return input_;
  }
  input_ = seeds_[random_.below(static_cast<std::uint32_t>(seeds_.size()))];
  std::size_t size = input_.size();
  input_.resize(size + 256 + random_.below(256));
  do {
    size = form_ == InputForm::kPacket
               ? mutate_packet(input_, size, random_.next(), change_by_checksum)
               : change_bytes(input_.data(), size, input_.size(), random_);
  } while (random_.below(2) != 0);
  input_.resize(size);
  return input_;
}

}  // namespace lockstep::fuzz
