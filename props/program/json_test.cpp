#include "props/program/json.h"

#include <gmock/gmock.h>

#include <bit>

namespace lockstep::props {
namespace {

using testing::StartsWith;

std::string refusal_of(
    std::string_view text, const std::function<void(JsonNode)>& read = [](JsonNode) {}) {
  const Status status = read_json(text, read, "f");
  return status ? "accepted" : status.error().message;
}

template <class Unit>
std::string saved_as(std::basic_string<Unit> text, std::endian order) {
  if (order != std::endian::native) {
    for (Unit& unit : text) unit = std::byteswap(unit);
  }
  return {reinterpret_cast<const char*>(text.data()), text.size() * sizeof(Unit)};
}

TEST(Json, EveryKindOfValueKnowsItsPlace) {
  const std::string text =
      "\xEF\xBB\xBF[-1.5e3, \"é\\\"\\\\\", true,\r\n null/* \" */,{\"k\": 7},\r[], \"\", 12]";
  std::vector<std::string> places;
  ASSERT_EQ(refusal_of(text,
                       [&](JsonNode root) {
                         for (const JsonNode item : root.each()) places.push_back(item.place());
                         EXPECT_EQ(root.items()[1].text(), "é\"\\");
                       }),
            "accepted");
  EXPECT_THAT(places, testing::ElementsAre("f:1:2", "f:1:10", "f:1:19", "f:2:2", "f:2:14", "f:3:1",
                                           "f:3:5", "f:3:9"));
}

TEST(Json, ARefusalHasThePlaceAndThePath) {
  const std::string text = "{\"a\": [[], {\"B c\": [0, 1]}],\n \"d\": {\"x\": 1, \"y\": 2}}";
  EXPECT_EQ(refusal_of(text,
                       [](JsonNode root) {
                         std::ignore = root.at("a").items()[1].at("B c").items()[1].text();
                       }),
            R"(f:1:24: a[1]."B c"[1]: expected a string, found 1)");
  EXPECT_EQ(refusal_of(text, [](JsonNode root) { root.at("d").allow_only({"x"}); }),
            R"(f:2:16: d: unknown key "y"; the keys here are x)");
  EXPECT_EQ(refusal_of(R"([{"a": 1, "b": {}, "\u0061": 2}])"),
            R"(f:1:20: [0]: duplicate key "a"; the first is at f:1:3)");
}

TEST(Json, AByteOrderMarkTellsTheEncoding) {
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    for (const std::string& text : {saved_as<char16_t>(u"\uFEFF[\"张量😀\",\r\n 1]", order),
                                    saved_as<char32_t>(U"\uFEFF[\"张量😀\",\r\n 1]", order)}) {
      EXPECT_EQ(
          refusal_of(text, [](JsonNode root) { root.items()[1].refuse(root.items()[0].view()); }),
          "f:2:2: [1]: 张量😀");
      EXPECT_THAT(refusal_of(text.substr(0, text.size() - 1)),
                  StartsWith("f:2:3: the file is UTF-16"));
    }
  }
}

TEST(Json, CommonMistakesAreNamedWhereTheyAre) {
  for (const auto& [text, start] : std::initializer_list<std::pair<const char*, const char*>>{
           {"[1, 2,\n]", "f:1:6: a trailing comma"},
           {R"({"a": 1, })", "f:1:8: a trailing comma"},
           {"[1, // last\n]", "f:2:1: a trailing comma"},
           {"{“a”: 1}", "f:1:2: a typographic quote"},
           {"{\"a”: 1\n}", "f:1:8: the line ends inside a string"},
           {"{'a': 1}", "f:1:2: a single quote"},
           {"[1,\u00A02]", "f:1:4: a no-break"},
           {"[1\u00A0]", "f:1:3: a no-break"},
           {"[−1]", "f:1:2: a typographic minus"},
           {"[1，2]", "f:1:3: full-width"},
           {"[0, NaN]", "f:1:5: JSON has no such number"},
           {"[nan]", "f:1:2: JSON has no such number"},
           {"[-Infinity]", "f:1:2: JSON has no such number"},
           {"[True]", "f:1:2: write true"},
           {"[None]", "f:1:2: JSON has no None"},
           {"# note\n{}", "f:1:1: a comment starts with //"},
           {R"({"shape": (2, 2)})", "f:1:11: a list takes"},
           {"```json\n{}", "f:1:1: a Markdown fence"},
           {"[0x10]", "f:1:2: JSON numbers are decimal"},
           {"[1., 2]", "f:1:2: not a JSON number"},
           {"[.5]", "f:1:2: not a JSON number"},
           {"[007]", "f:1:2: not a JSON number"},
           {"{name: 1}", "f:1:2: a bare word"},
           {"{info: 1}", "f:1:2: a bare word"},
           {"[f32]", "f:1:2: a bare word"},
           {R"(["data\x.npy"])", "f:1:8: a backslash"},
           {"[\"caf\xE9\"]", "f:1:7: the text is not UTF-8"},
           {"{}\n{}", "f:2:1: more text follows"},
           {"[1,", "f:1:4: unexpected end of input"}}) {
    EXPECT_THAT(refusal_of(text), StartsWith(start)) << text;
  }
  EXPECT_THAT(refusal_of("[{}\n {}]"),
              testing::MatchesRegex("f:2:2: .*a comma .* may be missing.*"));
}

}  // namespace
}  // namespace lockstep::props
