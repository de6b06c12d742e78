// Usage: make_seeds DIRECTORY [PROGRAM...]
//
// Writes candidate seeds for each target into DIRECTORY/NAME/, the same on every machine. The given
// program files join the generated ones. docs/fuzzing.md shows how to minimise them into corpus/.
#include <fmt/core.h>

#include "fuzz/packet/limits.h"
#include "fuzz/packet/target.h"
#include "fuzz/seeds/task_model.h"
#include "props/program/file.h"
#include "props/program/reader.h"
#include "props/program/writer.h"
#include "props/search/search.h"
#include "runtime/base/random.h"

namespace lockstep::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t kCandidates = 36;
constexpr std::size_t kMostSeedBytes = 1400;
// The targets whose input is choices, and the length of their shortest seed.
constexpr auto kChoiceTargets =
    std::to_array<std::pair<const char*, std::size_t>>({{"api", 128},
                                                        {"launch", 64},
                                                        {"mailbox", 96},
                                                        {"npy", 8},
                                                        {"program", 128},
                                                        {"slot", 48},
                                                        {"sources", 256}});

std::vector<std::uint8_t> random_bytes(Random& random, std::size_t count) {
  std::vector<std::uint8_t> bytes(count);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random.below(256));
  return bytes;
}

class SeedWriter {
 public:
  explicit SeedWriter(fs::path directory) : directory_(std::move(directory)) {}

  Status write(const char* target, const std::string& name, std::span<const std::byte> bytes) {
    std::error_code ignored;  // Writing the file reports it.
    fs::create_directories(directory_ / target, ignored);
    return props::write_file(directory_ / target / name, bytes);
  }

  // Its text and, if it is valid, its packet.
  Status write_program(const std::string& name, const props::Program& program) {
    const std::string text = props::program_text(program);
    LOCKSTEP_TRY(write("program_file", name, std::as_bytes(std::span(text))));
    const Result<Packet> packet = packet_of(program, kernels_);
    return packet ? write("packet", name, packet->bytes()) : Status();
  }

  // Whether the program is small, and its packet runs to its end within the target's limits.
  bool suits(const props::Program& program) {
    const Result<Packet> packet = packet_of(program, kernels_);
    if (!packet || props::tasks_of(program).size() < 2) return false;
    const std::span<const std::byte> bytes = packet->bytes();
    if (std::max(bytes.size(), props::program_text(program).size()) > kMostSeedBytes) return false;
    abort_on(target_.examine({records_at<const std::uint8_t>(bytes.data()), bytes.size()}));
    return target_.last_fate() == PacketTarget::Fate::kCompleted;
  }

 private:
  fs::path directory_;
  KernelTable kernels_ = builtin_kernels();
  PacketTarget target_;
};

Status make_seeds(const fs::path& directory, std::span<char*> program_files) {
  SeedWriter writer(directory);
  for (const fs::path file : program_files) {
    Result<props::Program> program = props::read_program(file);
    LOCKSTEP_TRY(program);
    LOCKSTEP_TRY(writer.write_program(file.stem(), *program));
  }
  for (const auto& [name, packet] : task_model_packets()) {
    LOCKSTEP_TRY(writer.write("packet", name, packet.bytes()));
  }
  LOCKSTEP_TRY(writer.write("limits", "calls", doubling_calls(kMostDoublings).bytes()));
  LOCKSTEP_TRY(writer.write("limits", "kernels", most_kernels().bytes()));
  Random random(1);
  for (std::uint32_t number = 0; number < kCandidates; ++number) {
    const std::string name = fmt::format("generated-{}", number);
    for (const auto& [target, bytes] : kChoiceTargets) {
      const std::vector<std::uint8_t> choices = random_bytes(random, bytes + number * bytes / 8);
      LOCKSTEP_TRY(writer.write(target, name, std::as_bytes(std::span(choices))));
    }
    props::Program program;
    do {
      program = props::trial_from_bytes(random_bytes(random, 1024)).program;
    } while (!writer.suits(program));
    LOCKSTEP_TRY(writer.write_program(name, program));
  }
  return {};
}

}  // namespace
}  // namespace lockstep::fuzz

int main(int count, char** words) {
  if (count < 2 || words[1][0] == '-') {
    fmt::print(stderr, "usage: make_seeds DIRECTORY [PROGRAM...]\n");
    return 2;
  }
  const lockstep::Status made = lockstep::fuzz::make_seeds(words[1], {words + 2, words + count});
  if (!made) fmt::print(stderr, "{}\n", lockstep::to_string(made.error()));
  return made ? 0 : 1;
}
