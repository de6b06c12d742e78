#include "conformance/check/conflicts.h"

#include <algorithm>
#include <bitset>

namespace lockstep::conformance {
namespace {

constexpr std::size_t kBatch = 256;
using Mask = std::bitset<kBatch>;

// Lists of touches share their tails, so that many readers before many writers stay linear. Links
// are made in submission order, and link 0 is the empty list.
struct Link {
  std::uint32_t touch = kNoIndex;
  std::uint32_t next = 0;
  // The last touch that must come after this one. While lists are built, only as the head of one.
  std::uint32_t needed_by = 0;
};

// A touch must come after all of a list.
struct Demand {
  std::uint32_t list;
  std::uint32_t touch;
};

// An element's latest touches that need no order among themselves, and the group before those.
struct History {
  std::uint32_t latest = 0;
  std::uint32_t previous = 0;
  Access access = Access::kWrite;
  // What it becomes at that touch, for the other elements that share it.
  std::uint32_t met_by = kNoIndex;
  std::uint32_t becomes = 0;
};

class Search {
 public:
  Search(const Touches& touches, const Order& order, std::uint32_t most_each)
      : touches_(touches),
        order_(order),
        most_each_(most_each),
        waited_for_by_(order.size(), kNoIndex) {}

  std::vector<Conflict> run() {
    ElementStates states(touches_);
    for (std::uint32_t touch = 0; touch < touches_.list().size(); ++touch) {
      const std::uint32_t position = position_of(touch);
      if (std::exchange(waited_for_by_[position], position) != position) {
        for (const std::uint32_t edge : order_.before(position)) waited_for_by_[edge] = position;
      }
      alone_ = 0;
      states.update(touches_.list()[touch], [&](std::uint32_t state) {
        return histories_[state].met_by == touch ? histories_[state].becomes
                                                 : advance(state, touch);
      });
    }
    if (!demands_.empty()) sweep_all();
    std::ranges::sort(found_, {}, [](const Conflict& conflict) {
      return std::pair(conflict.later, conflict.earlier);
    });
    return std::move(found_);
  }

 private:
  [[nodiscard]] std::uint32_t position_of(std::uint32_t touch) const {
    return touches_.graph().task(touches_.list()[touch].party.task).start;
  }

  std::uint32_t link(std::uint32_t touch, std::uint32_t next) {
    links_.push_back({touch, next});
    return size32(links_) - 1;
  }

  std::uint32_t advance(std::uint32_t state, std::uint32_t touch) {
    const Access access = touches_.list()[touch].access;
    const bool commutes = access == Access::kRead || access == Access::kReduce;
    const History old = histories_[state];
    const bool joins = commutes && old.access == access;
    demand(joins ? old.previous : old.latest, touch);
    const bool is_first = alone_ == 0;
    if (!joins && is_first) alone_ = link(touch, 0);
    if (joins) {
      histories_.push_back({link(touch, old.latest), old.previous, access});
    } else if (commutes || is_first) {
      histories_.push_back({alone_, commutes ? old.latest : 0, access});
    }
    histories_[state].met_by = touch;
    return histories_[state].becomes = size32(histories_) - 1;
  }

  void demand(std::uint32_t list, std::uint32_t touch) {
    constexpr int kMostTriedDirectly = 4;
    const std::uint32_t position = position_of(touch);
    for (int tried = 0; tried < kMostTriedDirectly && list != 0; ++tried) {
      if (waited_for_by_[position_of(links_[list].touch)] != position) break;
      list = links_[list].next;
    }
    if (list != 0 && std::exchange(links_[list].needed_by, touch) != touch)
      demands_.push_back({list, touch});
  }

  void sweep_all() {
    for (std::size_t index = links_.size(); index-- > 1;) {
      Link& next = links_[links_[index].next];
      next.needed_by = std::max(next.needed_by, links_[index].needed_by);
    }
    found_for_.resize(touches_.list().size());
    bit_of_.assign(touches_.list().size(), kBatch);
    std::uint32_t first_link = 1;
    std::uint32_t last_touch = 0;
    for (std::uint32_t index = 1; index < links_.size(); ++index) {
      const Link& own = links_[index];
      if (own.needed_by == 0) continue;
      if (batch_.empty() || batch_.back() != own.touch) {
        if (batch_.size() == kBatch) sweep(first_link, std::exchange(last_touch, 0));
        if (batch_.empty()) first_link = index;
        bit_of_[own.touch] = static_cast<std::uint16_t>(batch_.size());
        batch_.push_back(own.touch);
      }
      last_touch = std::max(last_touch, own.needed_by);
    }
    sweep(first_link, last_touch);
  }

  // Which of the batch each position comes after.
  void spread(std::uint32_t first, std::uint32_t last) {
    reached_.assign(last - first + 1, Mask());
    for (const std::uint32_t touch : batch_)
      reached_[position_of(touch) - first].set(bit_of_[touch]);
    for (std::uint32_t position = first; position <= last; ++position) {
      for (const std::uint32_t edge : order_.before(position)) {
        if (edge >= first) reached_[position - first] |= reached_[edge - first];
      }
    }
  }

  void sweep(std::uint32_t first_link, std::uint32_t last_touch) {
    const std::uint32_t first = position_of(batch_.front());
    spread(first, position_of(last_touch));
    listed_.clear();
    for (std::size_t index = first_link; index < links_.size(); ++index) {
      const Link& own = links_[index];
      if (own.touch > last_touch) break;
      listed_.push_back(own.next >= first_link ? listed_[own.next - first_link] : Mask());
      if (bit_of_[own.touch] != kBatch) listed_.back().set(bit_of_[own.touch]);
    }
    Mask reported;
    auto demand = std::ranges::lower_bound(demands_, batch_.front(), {}, &Demand::touch);
    for (std::uint32_t touch = 0; demand != demands_.end() && demand->touch <= last_touch;
         ++demand) {
      if (std::exchange(touch, demand->touch) != demand->touch) reported.reset();
      if (demand->list < first_link || found_for_[touch] == most_each_) continue;
      const Mask missing =
          listed_[demand->list - first_link] & ~(reached_[position_of(touch) - first] | reported);
      if (missing.none()) continue;
      reported |= missing;
      for (std::size_t bit = 0; bit < batch_.size() && found_for_[touch] < most_each_; ++bit) {
        if (!missing[bit]) continue;
        ++found_for_[touch];
        found_.push_back({&touches_.list()[batch_[bit]], &touches_.list()[touch]});
      }
    }
    for (const std::uint32_t touch : batch_) bit_of_[touch] = kBatch;
    batch_.clear();
  }

  const Touches& touches_;
  const Order& order_;
  std::uint32_t most_each_;
  std::vector<History> histories_{1};
  std::vector<Link> links_{1};
  std::vector<Demand> demands_;
  // By position: the latest position that is it, or has an edge from it.
  std::vector<std::uint32_t> waited_for_by_;
  // The list of only the current touch, once it is made.
  std::uint32_t alone_ = 0;

  std::vector<std::uint32_t> batch_;
  std::vector<std::uint16_t> bit_of_;
  std::vector<Mask> reached_;
  std::vector<Mask> listed_;
  std::vector<std::uint32_t> found_for_;
  std::vector<Conflict> found_;
};

}  // namespace

std::vector<Conflict> unordered_conflicts(const Touches& touches, const Order& order,
                                          std::uint32_t most_each) {
  return Search(touches, order, most_each).run();
}

}  // namespace lockstep::conformance
