#include "conformance/cli/diagnostic_files.h"

#include <algorithm>
#include <filesystem>

#include "conformance/cli/reply.h"
#include "conformance/diagnose/chrome_trace.h"
#include "conformance/diagnose/graph_text.h"
#include "conformance/diagnose/pmu_csv.h"
#include "conformance/diagnose/statistics.h"
#include "props/program/file.h"

namespace lockstep::conformance {
namespace {

namespace fs = std::filesystem;

struct TextFile {
  fs::path path;
  std::function<void(const RunRecord&, const props::TextSink&)> write;
};

auto at_once(std::string (*text_of)(const RunRecord&)) {
  return [text_of](const RunRecord& record, const props::TextSink& sink) { sink(text_of(record)); };
}

std::vector<TextFile> text_files(const Arguments& arguments) {
  const DiagnosticFlags& flags = arguments.diagnostics;
  std::vector<TextFile> files{
      {arguments.output, write_chrome_trace},
      {flags.deps, at_once([](const RunRecord& record) { return graph_json(record.graph); })},
      {flags.dot, at_once([](const RunRecord& record) { return graph_dot(record.graph); })},
      {flags.stats, at_once(statistics_json)},
      {flags.pmu, at_once(pmu_csv)}};
  std::erase_if(files, [](const TextFile& file) { return file.path.empty(); });
  return files;
}

}  // namespace

Result<RunReport> run_with_diagnostics(const Arguments& arguments, Worker& worker,
                                       const RunArgs& args, const Orchestrate& orchestrate,
                                       RunOptions options) {
  const DiagnosticFlags& flags = arguments.diagnostics;
  const std::vector<TextFile> files = text_files(arguments);
  if (files.empty() && flags.dump.empty()) return worker.run(args, orchestrate, options);
  if (!flags.pmu.empty()) options.trace_level = TraceLevel::kPmu;
  std::optional<DumpOptions> dump;
  if (!flags.dump.empty()) dump = DumpOptions{.kernels = flags.dump_kernels};
  for (const std::string& kernel : flags.dump_kernels) {
    if (worker.kernels().find(kernel) != KernelId::kNone) continue;
    return fail(ErrorCode::kInvalidArgument,
                "--dump-kernel: no kernel is named " + in_quotes(kernel));
  }

  const Result<RunRecord> record = record_run(worker, args, orchestrate, std::move(options), dump);
  LOCKSTEP_TRY(record);
  for (const TextFile& file : files) {
    props::FileBatch batch;
    LOCKSTEP_TRY(batch.add_in_pieces(
        file.path, [&](const props::TextSink& sink) { file.write(*record, sink); }));
    LOCKSTEP_TRY(batch.commit());
  }
  if (dump) LOCKSTEP_TRY(write_dump(record->arguments, record->graph, flags.dump));
  if (record->arguments.omitted > 0) {
    note("note: the dump reached its limit of 1 GiB, and lacks " +
         std::to_string(record->arguments.omitted) + " files; narrow it with --dump-kernel\n");
  }
  if (!record->verdict) return std::unexpected(record->verdict.error());
  return RunReport{.completed = *record->verdict, .rings = record->rings};
}

}  // namespace lockstep::conformance
