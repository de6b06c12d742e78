#include "fuzz/packet/mutator.h"

#include <algorithm>
#include <cstring>

#include "fuzz/packet/repair.h"
#include "props/generate/choices.h"
#include "runtime/base/checksum.h"
#include "runtime/packet/packet.h"

namespace lockstep::fuzz {
namespace {

using props::Choices;

std::uint64_t read_field(std::span<const std::byte> field) {
  std::uint64_t value = 0;
  std::memcpy(&value, field.data(), field.size());
  return value;
}

void write_field(std::span<std::byte> field, std::uint64_t value) {
  std::memcpy(field.data(), &value, field.size());
}

class ImageMutator {
 public:
  ImageMutator(OwnedImage& image, Choices& choices) : image_(image), choices_(choices) {}

  void mutate() {
    do {
      mutate_once();
    } while (choices_.percent(25));
  }

  void change_field_of(std::span<std::byte> record) {
    const std::span<std::byte> field = some_field(record);
    write_field(field, new_value(read_field(field), field.size()));
  }

 private:
  static constexpr std::size_t kWord = sizeof(std::uint32_t);

  void mutate_once() {
    switch (choices_.weighted({56, 6, 16, 14, 6, 2})) {
      case 0: change_field(); break;
      case 1: change_everywhere(); break;
      case 2: with_some_section([&](auto& records) { change_records(records); }); break;
      case 3: replace_view(); break;
      case 4: retype_buffer(); break;
      default: change_header(); break;
    }
  }

  // A section as plain bytes.
  struct Table {
    std::span<std::byte> bytes;
    std::size_t record_bytes;

    [[nodiscard]] std::size_t records() const { return bytes.size() / record_bytes; }
    [[nodiscard]] std::span<std::byte> record(std::size_t index) const {
      return bytes.subspan(index * record_bytes, record_bytes);
    }
  };

  template <class Visit>
  void with_some_section(const Visit& visit) {
    std::uint32_t sections = 0;
    for_each_section([&](const char*, const auto&) { ++sections; }, image_);
    std::uint32_t to_skip = choices_.below(sections);
    for_each_section(
        [&](const char*, auto& records) {
          if (to_skip-- == 0) visit(records);
        },
        image_);
  }

  // One that has records, if any has. Wider records have more fields, and are picked more often.
  std::optional<Table> some_table() {
    std::optional<Table> picked;
    std::size_t total = 0;
    for_each_section(
        [&]<class Record>(const char*, std::vector<Record>& records) {
          if (records.empty()) return;
          const std::size_t weight = std::min<std::size_t>(sizeof(Record), 24) + kWord;
          total += weight;
          if (choices_.below(total) >= weight) return;
          picked = Table{std::as_writable_bytes(std::span(records)), sizeof(Record)};
        },
        image_);
    return picked;
  }

  std::span<std::byte> some_field(std::span<std::byte> record) {
    std::size_t width = std::size_t{1} << choices_.weighted({25, 12, 55, 8});
    while (width > record.size()) width /= 2;
    return record.subspan(choices_.below(record.size() / width) * width, width);
  }

  std::span<std::byte> some_record(const Table& table) {
    return table.record(choices_.below(table.records()));
  }

  // A size or an index that the image holds: the limit of a field is nearly always one of these.
  std::uint64_t related_value() {
    std::uint64_t value = 0;
    if (choices_.percent(50)) {
      with_some_section([&](const auto& records) { value = records.size(); });
    } else if (const std::optional<Table> table = some_table()) {
      value = read_field(some_field(some_record(*table)));
    }
    return value;
  }

  std::uint64_t new_value(std::uint64_t old, std::size_t width) {
    const std::uint64_t nudge = std::uint64_t{choices_.below(3)} - 1;
    const std::uint64_t bit = std::uint64_t{1} << choices_.below(8 * width);
    switch (choices_.weighted({25, 10, 15, 20, 10, 10, 5, 5})) {
      case 0: return choices_.percent(50) ? old + 1 : old - 1;
      // One more or less of something that is packed above a few flag bits.
      case 1: return old + (nudge << choices_.between(1, 6));
      case 2: return choices_.below(16);
      case 3: return related_value() + nudge;
      case 4: return bit + nudge;
      case 5: return old ^ bit;
      // Wraps when a related size is added to it.
      case 6: return nudge - related_value();
      default: return nudge;
    }
  }

  void change_field() {
    const std::optional<Table> table = some_table();
    if (!table) return;
    const std::span<std::byte> record = some_record(*table);
    const std::span<std::byte> field = some_field(record);
    const auto sibling = some_record(*table).subspan(field.data() - record.data(), field.size());
    const bool borrows = choices_.percent(20) && read_field(sibling) != read_field(field);
    write_field(field, borrows ? read_field(sibling) : new_value(read_field(field), field.size()));
  }

  // Words that are equal often must stay so, as a buffer's size and that of its views.
  void change_everywhere() {
    const std::uint64_t old = related_value();
    if (old < 2) return;
    const std::uint64_t value = new_value(old, kWord);
    for_each_section(
        [&](const char*, auto& records) {
          std::span<std::byte> rest = std::as_writable_bytes(std::span(records));
          for (; rest.size() >= kWord; rest = rest.subspan(kWord)) {
            if (read_field(rest.first(kWord)) == old) write_field(rest.first(kWord), value);
          }
        },
        image_);
  }

  template <class Record>
  void change_records(std::vector<Record>& records) {
    if (records.empty()) {
      records.emplace_back();
      return;
    }
    const Record some = choices_.pick(records);
    const auto place = records.begin() + choices_.below(records.size());
    switch (choices_.below(6)) {
      case 0: records.push_back(some); break;
      case 1: records.pop_back(); break;
      case 2: records.insert(place, some); break;
      case 3: records.erase(place); break;
      case 4: *place = some; break;
      default: std::swap(*place, choices_.pick(records)); break;
    }
  }

  // A sound view that ends where its buffer does, so that whatever trusts it too far is caught.
  // Word by word this takes several changes, none of which is new coverage alone.
  void replace_view() {
    if (image_.args.empty() || image_.buffers.empty()) return;
    ArgRecord& arg = choices_.pick(image_.args);
    if (arg.buffer >= image_.buffers.size() || choices_.percent(30)) {
      arg.buffer = choices_.below(image_.buffers.size());
    }
    const BufferRecord& buffer = image_.buffers[arg.buffer];
    const std::uint32_t size = choices_.percent(30) ? buffer.elements : choices_.below(5);
    const std::optional<Layout> layout = Layout::dense(
        buffer.dtype, choices_.percent(70) ? Shape(size) : Shape(size, choices_.below(3)));
    if (!layout) return;
    arg = ArgRecord::of(arg.buffer, buffer.elements - layout->elements(), size32(image_.layouts),
                        choices_.percent(25) ? Access::kRead : arg.access());
    image_.layouts.push_back(LayoutRecord::of(*layout));
  }

  void retype_buffer() {
    if (image_.buffers.empty()) return;
    BufferRecord& buffer = choices_.pick(image_.buffers);
    buffer.dtype = static_cast<DType>(choices_.below(kDTypeCount));
  }

  void change_header() {
    if (choices_.percent(50)) {
      image_.heap_bytes = new_value(image_.heap_bytes, sizeof(image_.heap_bytes));
    } else {
      // Each argument takes room in the packet, so large counts are left to byte mutations.
      image_.argument_count = choices_.below(image_.buffers.size() + 2);
    }
  }

  OwnedImage& image_;
  Choices& choices_;
};

// Changes a Definition as an image of its own. It keeps its id, so that its calls still find it.
std::vector<std::byte> changed_definition(const DefinitionView& definition,
                                          std::span<const DefinitionView> callees, bool repair,
                                          Choices& choices) {
  OwnedImage image = OwnedImage::copy_of(definition.image);
  ImageMutator mutator(image, choices);
  const bool changes_header = choices.percent(15);
  if (!changes_header) mutator.mutate();
  if (repair) repair_derived_fields(image, callees);
  DefinitionHeader header = *definition.header;
  header.argument_count = image.argument_count;
  header.bytes = sizeof(header) + encoded_size(image.view());
  std::vector<std::byte> bytes(header.bytes);
  if (changes_header) mutator.change_field_of(std::as_writable_bytes(std::span(&header, 1)));
  copy_bytes(bytes.data(), bytes_of(header));
  encode_image(image.view(), bytes.data() + sizeof(header));
  return bytes;
}

// Empty if the packet's framing is broken.
std::optional<Packet> with_changed_records(const Packet& packet, Choices& choices) {
  const Result<PacketView> view = open_packet(packet.bytes());
  if (!view) return std::nullopt;
  OwnedImage image = OwnedImage::copy_of(view->image);
  const std::vector<DefinitionView> definitions = definitions_in(view->image.definitions);
  const bool repair = choices.percent(60);
  if (!definitions.empty() && choices.percent(50)) {
    const DefinitionView& old = choices.pick(definitions);
    const std::vector<std::byte> bytes = changed_definition(old, definitions, repair, choices);
    const auto start =
        image.definitions.begin() + (old.bytes().data() - view->image.definitions.data());
    // Now and then the old one stays too, so that two have one id.
    const auto gap = choices.percent(3)
                         ? start
                         : image.definitions.erase(start, start + std::ssize(old.bytes()));
    image.definitions.insert(gap, bytes.begin(), bytes.end());
  } else {
    ImageMutator(image, choices).mutate();
  }
  if (repair) {
    // Repairs leave this section alone, so the views stay valid.
    repair_derived_fields(image, definitions_in(image.definitions));
  }
  Packet changed;
  changed.serialize(image.view());
  return changed;
}

std::size_t store(const Packet& packet, std::span<std::uint8_t> buffer) {
  copy_bytes(std::as_writable_bytes(buffer).data(), packet.bytes());
  return packet.bytes().size();
}

}  // namespace

std::size_t mutate_packet(std::span<std::uint8_t> buffer, std::size_t size, std::uint64_t seed,
                          ByteMutator mutate_bytes) {
  Choices choices(seed);
  const auto resealed = [&] {
    Packet packet(std::as_bytes(buffer.first(size)));
    packet.update_checksums();
    return packet;
  };
  if (choices.percent(85)) {
    const std::optional<Packet> changed = with_changed_records(resealed(), choices);
    if (changed && changed->bytes().size() <= buffer.size()) return store(*changed, buffer);
  }
  size = mutate_bytes(buffer.data(), size, buffer.size());
  return choices.percent(80) ? store(resealed(), buffer) : size;
}

}  // namespace lockstep::fuzz
