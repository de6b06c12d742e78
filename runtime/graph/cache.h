#pragma once

#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

namespace lockstep {

struct Definition;

// Definitions by their whole key, never by a hash of it. When it is over its limit it drops those
// that were used longest ago; a build keeps the ones it uses.
class DefinitionCache {
 public:
  static constexpr std::size_t kDefaultLimit = std::size_t{64} << 20;

  // Null on a miss.
  [[nodiscard]] std::shared_ptr<const Definition> find(std::string_view key);
  void add(std::string_view key, std::shared_ptr<const Definition> definition);

  void set_limit(std::size_t bytes);
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const Definition> definition;
    std::size_t bytes;
  };
  struct KeyHash {
    std::size_t operator()(std::string_view key) const;
  };

  void trim();

  // The latest used comes first.
  std::list<Entry> entries_;
  std::unordered_map<std::string_view, std::list<Entry>::iterator, KeyHash> index_;
  std::size_t bytes_ = 0;
  std::size_t limit_ = kDefaultLimit;
};

}  // namespace lockstep
