// The subcommands. Their program files have been read already.
#pragma once

#include <span>

#include "conformance/cli/arguments.h"
#include "conformance/cli/reply.h"

namespace lockstep::props {
struct Program;
}  // namespace lockstep::props

namespace lockstep::conformance {

struct CheckOptions;
struct CheckReport;
class LoadedProgram;
struct NamedProgram;
struct NamedSources;

[[nodiscard]] Result<Reply> run_command(const Arguments& arguments, const props::Program& program,
                                        LoadedProgram& loaded);
[[nodiscard]] Result<Reply> check_command(const Arguments& arguments,
                                          const props::Program& program);
// Its two ends, for any kind of program. The reply comes after the SARIF file has been written.
[[nodiscard]] CheckOptions check_options(const Arguments& arguments);
[[nodiscard]] Result<Reply> reply_with_findings(const Arguments& arguments,
                                                const CheckReport& report);
[[nodiscard]] Result<Reply> parity_command(const Arguments& arguments,
                                           std::span<const NamedProgram> programs,
                                           std::span<const NamedSources> sources);
[[nodiscard]] Result<Reply> merge_command(const Arguments& arguments);
[[nodiscard]] Result<Reply> report_command(const Arguments& arguments,
                                           const props::Program& program);
[[nodiscard]] Result<Reply> report_case_command(const Arguments& arguments);
[[nodiscard]] Reply gen_command(const Arguments& arguments);
[[nodiscard]] Reply schema_command();
[[nodiscard]] Result<Reply> pack_command(const Arguments& arguments, const props::Program& program);
[[nodiscard]] Result<Reply> inspect_command(const Arguments& arguments);
[[nodiscard]] Result<Reply> bench_command(const Arguments& arguments, const props::Program& program,
                                          LoadedProgram& loaded);
[[nodiscard]] Result<Reply> export_command(const Arguments& arguments,
                                           const props::Program& program);
[[nodiscard]] Result<Reply> search_command(const Arguments& arguments);
[[nodiscard]] Result<Reply> shrink_command(const Arguments& arguments);
[[nodiscard]] Result<Reply> replay_command(const Arguments& arguments);

}  // namespace lockstep::conformance
