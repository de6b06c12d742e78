// `lockstep report`, for a program from any source.
#pragma once

#include <functional>

#include "conformance/cli/arguments.h"
#include "conformance/cli/reply.h"
#include "conformance/report/findings.h"
#include "props/run/lowering.h"
#include "props/run/setup.h"

namespace lockstep::conformance {

using ProgramUse =
    std::function<Status(Worker& worker, const RunArgs& args, const Orchestrate& orchestrate)>;

struct ReportSubject {
  std::string title;
  // Calls `use` with a worker of this chip, and the tensors as they are before any run.
  std::function<Status(const Arch& arch, const ProgramUse& use)> prepare;
  // Null unless the interpreter can run it.
  const props::Program* program = nullptr;
  // For sources: what takes the place of check(), and the verdict that only several runs can give.
  std::function<Result<CheckReport>(const CheckOptions& options)> own_check;
  std::function<Status(const props::RunSetup& setup)> judge;
};

// Borrows the program.
[[nodiscard]] ReportSubject subject_of(std::string title, const props::Program& program,
                                       const props::Lowering& lowering = {});

// Writes the page that the arguments ask for. The reply is a failure if the page shows one.
[[nodiscard]] Result<Reply> report_on(const Arguments& arguments, const ReportSubject& subject);

// Its two steps.
struct Page {
  RunRecord record;
  PageContents contents;
};
// `against` is as the flag, or empty.
[[nodiscard]] Result<Page> run_for_page(const ReportSubject& subject, const props::RunSetup& setup,
                                        std::string_view against);
[[nodiscard]] Result<Reply> write_page(const Arguments& arguments, const Page& page);

}  // namespace lockstep::conformance
