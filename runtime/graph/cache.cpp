#include "runtime/graph/cache.h"

#include "runtime/base/checksum.h"
#include "runtime/graph/definition.h"

namespace lockstep {

std::size_t DefinitionCache::KeyHash::operator()(std::string_view key) const {
  return checksum(std::as_bytes(std::span(key)));
}

std::shared_ptr<const Definition> DefinitionCache::find(std::string_view key) {
  const auto found = index_.find(key);
  if (found == index_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->definition;
}

void DefinitionCache::add(std::string_view key, std::shared_ptr<const Definition> definition) {
  if (index_.contains(key)) return;
  const std::size_t bytes = key.size() + definition->memory_bytes();
  // Made apart, so that running out of memory leaves the cache as it was.
  std::list<Entry> added;
  added.push_front({std::string(key), std::move(definition), bytes});
  index_.emplace(added.front().key, added.begin());
  entries_.splice(entries_.begin(), added);
  bytes_ += bytes;
  trim();
}

void DefinitionCache::set_limit(std::size_t bytes) {
  limit_ = bytes;
  trim();
}

void DefinitionCache::trim() {
  while (bytes_ > limit_) {
    bytes_ -= entries_.back().bytes;
    index_.erase(entries_.back().key);
    entries_.pop_back();
  }
}

}  // namespace lockstep
