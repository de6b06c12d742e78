// lockstep_random_inputs: drives the fuzz targets from seeded random bytes, without libFuzzer.

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <filesystem>

#include "fuzz/api/target.h"
#include "fuzz/launch/target.h"
#include "fuzz/mailbox/target.h"
#include "fuzz/npy/target.h"
#include "fuzz/packet/target.h"
#include "fuzz/program/target.h"
#include "fuzz/random/inputs.h"
#include "fuzz/slot/target.h"
#include "fuzz/sources/target.h"
#include "props/program/file.h"

namespace lockstep::fuzz {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Examine = std::function<Complaint(Input)>;

struct Settings {
  double seconds = 10;
  std::uint64_t most_inputs = ~std::uint64_t{0};
  std::uint64_t seed = 1;
  fs::path corpus = LOCKSTEP_CORPUS_DIR;
  fs::path findings = LOCKSTEP_BUILD_DIR "/findings";
  std::vector<std::string> names;
};

struct Target {
  InputForm form;
  // Of the time. Those that test the runtime in ways that nothing else does have most.
  double share;
  std::function<Examine()> make;
  // Where the seeds are in corpus/NAME/.
  const char* subfolder = "";
};

template <class Examiner>
Examine make_examiner() {
  return [target = std::make_shared<Examiner>()](Input input) { return target->examine(input); };
}

std::map<std::string, Target> all_targets(const Settings& settings) {
  using enum InputForm;
  return {
      {"api", {kChoices, 20, [] { return [](Input input) { return examine_api(input); }; }}},
      {"launch", {kChoices, 5, make_examiner<KernelModeTarget>}},
      {"mailbox", {kChoices, 2, [] { return [](Input input) { return examine_mailbox(input); }; }}},
      {"npy", {kChoices, 1, [] { return [](Input input) { return examine_npy(input); }; }}},
      {"packet", {kPacket, 8, make_examiner<PacketTarget>}},
      {"program",
       {kChoices, 1,
        [&] { return [&](Input input) { return examine_program(input, settings.findings); }; }}},
      {"program_file", {kText, 1, [] { return examine_program_file; }}},
      {"slot", {kChoices, 5, make_examiner<SlotTarget>}},
      {"sources",
       {kChoices, 5, [] { return [](Input input) { return examine_sources(input); }; }, "seeds"}},
  };
}

struct Campaign {
  std::string name;
  double share;
  Examine examine;
  RandomInputs inputs;
  std::uint64_t count = 0;
  Seconds spent{};
};

void report(const Campaign& campaign, Input input, const std::string& complaint,
            const Settings& settings, Seconds elapsed) {
  fmt::print("FAILED {} after {:.2f} s, at input {}: {}\n", campaign.name, elapsed.count(),
             campaign.count, complaint);
  const fs::path path = settings.findings /
                        fmt::format("fuzz_{}-{}-{}", campaign.name, settings.seed, campaign.count);
  std::error_code reported_by_the_write;
  fs::create_directories(settings.findings, reported_by_the_write);
  const Status saved = props::write_file(path, std::as_bytes(input));
  fmt::print("{}\n", saved ? "input: " + path.string() : to_string(saved.error()));
}

int run(const Settings& settings) {
  const Clock::time_point start = Clock::now();
  std::vector<Campaign> campaigns;
  for (const auto& [name, target] : all_targets(settings)) {
    if (!settings.names.empty() && std::ranges::count(settings.names, name) == 0) continue;
    Result<RandomInputs> inputs =
        RandomInputs::open(settings.corpus / name / target.subfolder, target.form, settings.seed);
    if (!inputs) {
      fmt::print(stderr, "{}\n", to_string(inputs.error()));
      return 2;
    }
    campaigns.push_back({name, target.share, target.make(), std::move(*inputs)});
  }
  // The target that is furthest behind its share goes next, so a fault in any of them shows early.
  const auto precedence = [&](const Campaign& campaign) {
    return std::pair(campaign.count == settings.most_inputs, campaign.spent / campaign.share);
  };
  for (Clock::time_point now = Clock::now(); Seconds(now - start).count() < settings.seconds;) {
    Campaign& campaign = *std::ranges::min_element(campaigns, {}, precedence);
    if (campaign.count == settings.most_inputs) break;
    const Input input = campaign.inputs.next();
    ++campaign.count;
    if (const Complaint complaint = campaign.examine(input)) {
      report(campaign, input, *complaint, settings, Clock::now() - start);
      return 1;
    }
    const Clock::time_point before = std::exchange(now, Clock::now());
    campaign.spent += now - before;
  }
  for (const Campaign& campaign : campaigns)
    fmt::print("ok {:<13} {:>9} inputs in {:.2f} s\n", campaign.name, campaign.count,
               campaign.spent.count());
  return 0;
}

}  // namespace
}  // namespace lockstep::fuzz

int main(int argc, char** argv) {
  lockstep::fuzz::Settings settings;
  CLI::App app(
      "Gives the fuzz targets their seeds, then mutations of those and random bytes. Exits with 1 "
      "at the first complaint.");
  app.add_option("--seconds", settings.seconds, "For all targets together")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--inputs", settings.most_inputs, "Stop each target after this many")
      ->check(CLI::PositiveNumber);
  app.add_option("--seed", settings.seed, "Fixes each target's inputs")->capture_default_str();
  app.add_option("--corpus", settings.corpus, "Has a folder of seeds for each target")
      ->capture_default_str();
  app.add_option("--findings", settings.findings, "Where a failing input is saved")
      ->capture_default_str();
  app.add_option("targets", settings.names, "Default: all")
      ->check(CLI::IsMember(lockstep::fuzz::all_targets(settings)));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return lockstep::fuzz::run(settings);
}
