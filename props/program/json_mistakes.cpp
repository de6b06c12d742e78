#include "props/program/json_mistakes.h"

#include <algorithm>
#include <array>

#include "props/program/json.h"

namespace lockstep::props {
namespace {

constexpr std::string_view kWordLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.";

constexpr std::string_view kBareWord = R"(a bare word; keys and strings stand between " and ")";

struct KnownMistake {
  // It is told by any of these.
  std::array<std::string_view, 6> signs;
  std::string_view cause;
};

// By how the text goes on where a value or key should start.
constexpr auto kMistakesByText = std::to_array<KnownMistake>({
    {{"“", "”", "„", "‘", "’", "＂"}, R"(a typographic quote; use a plain ")"},
    {{"'"}, R"(a single quote; JSON strings and keys take ")"},
    {{"\u00A0", "\u202F", "\u3000", "\u200B", "\u2009", "\uFEFF"},
     "a no-break, wide or invisible space; use a plain one"},
    {{"−", "–"}, "a typographic minus; use a plain -"},
    {{"，", "："}, "full-width punctuation; use a plain , or :"},
    {{"NaN", "nan", "Inf", "inf", "-Inf", "-inf"},
     R"(JSON has no such number; write "nan", "inf" or "-inf", with the quotes)"},
    {{"True", "False", "TRUE", "FALSE"}, "write true and false in lower case"},
    {{"None"}, "JSON has no None; leave the key out"},
    {{"#"}, "a comment starts with //, not #"},
    {{"("}, "a list takes [ ], not ( )"},
    {{"```"}, "a Markdown fence; keep only what is inside it"},
    {{"0x", "0X"}, "JSON numbers are decimal"},
});

// By the library's words.
constexpr auto kMistakesByComplaint = std::to_array<KnownMistake>({
    {{"ill-formed UTF-8"}, "the text is not UTF-8; save the file as UTF-8"},
    {{"after backslash", "must be followed by 4 hex"},
     R"(a backslash starts an escape; in a path, write / or \\)"},
    {{"U+000A", "U+000D", "missing closing quote"},
     R"(the line ends inside a string; its closing " is missing or typographic)"},
    {{"unexpected end of input"}, "unexpected end of input; the file is empty or cut short"},
});

// Without the library's own prefix, and its copy of the token, which may be long or not UTF-8.
std::string plain_complaint(std::string complaint, const std::string& token) {
  if (const std::size_t at = complaint.find("'" + token + "'"); at != std::string::npos) {
    complaint.replace(at, token.size() + 2, excerpt(token));
  }
  const std::size_t syntax = complaint.find("syntax error");
  return complaint.erase(0, syntax != std::string::npos ? syntax : complaint.find("] ") + 2);
}

}  // namespace

std::size_t start_of_word(std::string_view text, std::size_t offset) {
  return text.substr(0, offset).find_last_not_of(kWordLetters) + 1;
}

JsonMistake explain_syntax_error(std::string_view text, std::size_t read, const std::string& token,
                                 std::string complaint) {
  const std::size_t last = std::min(std::max<std::size_t>(read, 1) - 1, text.size());
  complaint = plain_complaint(std::move(complaint), token);
  // What follows may quote the user's text.
  const std::string_view said = std::string_view(complaint).substr(0, complaint.find("last read"));
  for (const auto& [signs, cause] : kMistakesByComplaint) {
    const auto is_said = [&](std::string_view sign) {
      return !sign.empty() && said.contains(sign);
    };
    if (std::ranges::any_of(signs, is_said)) return {last, std::string(cause)};
  }
  if (said.contains("invalid string") || said.contains("invalid comment")) return {last, complaint};

  if (said.contains("unexpected ']'") || said.contains("unexpected '}'")) {
    const std::size_t before = text.substr(0, last).find_last_not_of(" \t\r\n");
    if (before == std::string_view::npos) return {last, complaint};
    // A comment may hide the comma, but nothing else leaves the parser wanting an item here.
    const bool wants_item = said.contains("'}'; expected string") ||
                            (said.contains("']'; expected '['") && text[before] != ':');
    if (!wants_item) return {last, complaint};
    return {text[before] == ',' ? before : last,
            "a trailing comma; JSON has none after the last item"};
  }
  const std::size_t word = start_of_word(text, last);
  if (said.contains("object key") && word < text.size() && kWordLetters.contains(text[word])) {
    return {word, std::string(kBareWord)};
  }
  for (const std::size_t start : {word, last}) {
    for (const auto& [signs, cause] : kMistakesByText) {
      const auto is_here = [&](std::string_view sign) {
        return !sign.empty() && text.substr(start).starts_with(sign);
      };
      if (std::ranges::any_of(signs, is_here)) return {start, std::string(cause)};
    }
  }
  if (complaint.ends_with("expected end of input")) {
    return {word, "more text follows the end of the JSON; a file holds one object"};
  }
  const std::string_view start = text.substr(word, 2);
  const bool has_leading_zero =
      start.size() == 2 && start[0] == '0' && start[1] >= '0' && start[1] <= '9';
  if (has_leading_zero || start.starts_with('+') || start.starts_with('.') ||
      said.contains("invalid number")) {
    return {word, "not a JSON number; write it like 7, -0.5 or 1e-3"};
  }
  if (said.contains("invalid literal") && !start.empty() && kWordLetters.contains(start[0])) {
    return {word, std::string(kBareWord)};
  }
  if (said.contains("; expected ']'") || said.contains("; expected '}'")) {
    complaint += "; a comma or a closing bracket may be missing before this";
  }
  return {last, complaint};
}

}  // namespace lockstep::props
