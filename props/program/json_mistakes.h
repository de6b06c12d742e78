// Turns the JSON library's syntax errors into what the writer of the file did, and can do.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace lockstep::props {

struct JsonMistake {
  std::size_t offset;
  std::string cause;
};

// The library gave up with `complaint` after `read` bytes, the last of which it quotes as `token`.
[[nodiscard]] JsonMistake explain_syntax_error(std::string_view text, std::size_t read,
                                               const std::string& token, std::string complaint);

// Where the number or bare word starts that reaches up to `offset`.
[[nodiscard]] std::size_t start_of_word(std::string_view text, std::size_t offset);

}  // namespace lockstep::props
