#include "conformance/scenes/qwen_inputs.h"

#include <cmath>
#include <numeric>

#include "conformance/scenes/host_math.h"
#include "conformance/scenes/qwen/decode.h"

namespace lockstep::conformance::qwen {
namespace {

// There are up to 1.5 billion to draw, so each is picked from a table by 12 random bits.
std::vector<BFloat16> normal_bf16(Random& random, std::size_t count, float mean, float deviation) {
  constexpr std::uint32_t kBits = 12;
  std::vector<BFloat16> table;
  // In mirrored pairs, or the table's own mean would add up along each product.
  for (const float draw : normal_values(random, 1U << (kBits - 1), 0, deviation)) {
    table.insert(table.end(), {BFloat16::from(mean + draw), BFloat16::from(mean - draw)});
  }
  std::vector<BFloat16> values(count);
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < count; ++i, bits >>= kBits) {
    if (i % 4 == 0) bits = random.next();
    values[i] = table[bits % (1U << kBits)];
  }
  return values;
}

void add_rotary_tables(const Size& size, Inputs& inputs) {
  const std::uint32_t half = size.head_width() / 2;
  std::vector<float> cos;
  std::vector<float> sin;
  for (std::uint32_t position = 0; position < size.max_length; ++position) {
    for (std::uint32_t column = 0; column < 2 * half; ++column) {
      const double angle = position * std::pow(10000.0, -static_cast<double>(column % half) / half);
      cos.push_back(static_cast<float>(std::cos(angle)));
      sin.push_back(static_cast<float>(std::sin(angle)));
    }
  }
  inputs["cos"] = std::move(cos);
  inputs["sin"] = std::move(sin);
}

void add_paging(const Setting& setting, Inputs& inputs) {
  const Size& size = setting.size;
  // Back to front, so that the table cannot be ignored.
  std::vector<std::int32_t> table(size.pages());
  std::iota(table.rbegin(), table.rend(), 0);
  std::vector<std::int32_t> lengths;
  std::vector<std::int32_t> slots;
  for (std::uint32_t sequence = 0; sequence < size.batch; ++sequence) {
    const std::uint32_t last = setting.length - sequence * setting.length_step - 1;
    const std::uint32_t page =
        table[sequence * size.pages_per_sequence() + last / size.page_tokens];
    lengths.push_back(static_cast<std::int32_t>(last + 1));
    slots.push_back(static_cast<std::int32_t>(page * size.page_tokens + last % size.page_tokens));
  }
  inputs["page_table"] = std::move(table);
  inputs["lengths"] = std::move(lengths);
  inputs["slots"] = std::move(slots);
}

}  // namespace

Inputs make_inputs(const Setting& setting) {
  const std::map<std::string, float> deviations{{"hidden", 1},
                                                {"wq", setting.weights},
                                                {"wk", setting.weights},
                                                {"wv", setting.weights},
                                                {"wgate", setting.weights},
                                                {"wup", setting.weights},
                                                {"wo", setting.wo},
                                                {"wdown", setting.wdown},
                                                {"keys", setting.keys},
                                                {"values", setting.values}};
  Inputs inputs;
  Random random(13);
  for (const RunTensor& tensor : arguments_of(setting.size)) {
    const std::size_t count = element_count(tensor.shape).value();
    if (tensor.name.ends_with("_gain")) {
      inputs[tensor.name] = normal_values(random, count, 1, 0.1F);
    } else if (deviations.contains(tensor.name)) {
      const float mean = tensor.name == "values" ? 0.3F : 0;
      inputs[tensor.name] = normal_bf16(random, count, mean, deviations.at(tensor.name));
    } else if (tensor.direction == Direction::kOut) {
      inputs[tensor.name] = std::vector(count, BFloat16::from(NAN));
    }
  }
  add_rotary_tables(setting.size, inputs);
  add_paging(setting, inputs);
  return inputs;
}

}  // namespace lockstep::conformance::qwen
