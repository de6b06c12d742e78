// Lets Ctrl-C end a campaign between two cases, so that it can still save what it has found.
#pragma once

namespace lockstep::props {

// From now on SIGINT and SIGTERM only ask for a stop, unless they are being ignored. Another one, a
// second or more later, ends the process. For main(), once, before any thread starts.
void stop_on_interrupt();

// The signal that asked for a stop, or 0. Any thread may call, and so may a forked child.
[[nodiscard]] int stop_signal();
[[nodiscard]] inline bool stop_requested() { return stop_signal() != 0; }

// Dies of that signal if there was one, which tells a calling script to stop as well.
void pass_on_interrupt();

}  // namespace lockstep::props
