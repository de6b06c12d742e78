#include "runtime/graph/boundary.h"

#include <algorithm>
#include <cstring>

namespace lockstep {

void Boundary::add(const Tensor& tensor) {
  const auto index = static_cast<std::uint8_t>(tensors_.size());
  const auto buffer = static_cast<std::uint32_t>(tensor.buffer());
  const auto extent = static_cast<std::uint32_t>(tensor.layout().extent());
  const std::uint32_t start = extent == 0 ? 0 : tensor.offset();
  // An empty tensor lies nowhere, and has an empty stretch to itself.
  auto stretch = std::ranges::find_if(stretches_, [&](const Stretch& known) {
    return known.buffer == buffer && extent != 0 && known.end != 0;
  });
  if (stretch == stretches_.end()) {
    stretch = stretches_.insert(stretch, {index, buffer, start, start + extent});
  }
  if (start < stretch->start) *stretch = {index, buffer, start, stretch->end};
  stretch->end = std::max(stretch->end, start + extent);
  stretch_of_.push_back(static_cast<std::uint8_t>(stretch - stretches_.begin()));
  tensors_.push_back(tensor);
}

bool Boundary::gather(Recorder& caller, const TaskArgs& args) {
  tensors_.clear();
  stretch_of_.clear();
  stretches_.clear();
  scalars_.clear();
  const NewTensor* request = args.new_tensors().data();
  for (const TaskArgs::TensorArg& arg : args.tensors()) {
    if (arg.form == TaskArgs::TensorArg::Form::kNew) {
      Result<Tensor> output = caller.buffers().add_temporary(*request++);
      if (!output) return caller.refuse(std::move(output).error());
      add(*output);
    } else if (caller.buffers().is_usable(arg.tensor)) {
      add(arg.tensor);
    } else {
      return caller.refuse(
          about_argument(tensors_.size(), caller.buffers().why_unusable(arg.tensor)));
    }
  }
  for (const TaskScalar& scalar : args.scalars()) {
    scalars_.push_back(ScalarRecord::of(Recorder::present_value(scalar)));
  }
  return true;
}

std::uint32_t Boundary::offset_in_stretch(std::size_t tensor) const {
  const Stretch& stretch = stretches_[stretch_of_[tensor]];
  return stretch.end == 0 ? 0 : tensors_[tensor].offset() - stretch.start;
}

void Boundary::append_to_key(std::string& key) const {
  struct Part {
    Layout layout;
    std::uint32_t stretch;
    std::uint32_t offset;
  };
  static_assert(std::has_unique_object_representations_v<Part>);
  const std::size_t start = key.size();
  key.resize(start + tensors_.size() * sizeof(Part));
  for (std::size_t index = 0; index < tensors_.size(); ++index) {
    const Part part{tensors_[index].layout(), stretch_of_[index], offset_in_stretch(index)};
    std::memcpy(&key[start + index * sizeof(Part)], &part, sizeof(Part));
  }
  key += static_cast<char>(scalars_.size());
}

void Boundary::mirror_in(Recorder& body, std::vector<Tensor>& tensors,
                         std::vector<TaskScalar>& scalars) const {
  for (const Stretch& stretch : stretches_) {
    body.buffers().add_boundary(tensors_[stretch.first_tensor].dtype(),
                                stretch.end - stretch.start);
  }
  for (std::size_t index = 0; index < tensors_.size(); ++index) {
    tensors.emplace_back(body.buffers().build(), BufferId{stretch_of_[index]},
                         tensors_[index].layout(), offset_in_stretch(index),
                         static_cast<std::uint8_t>(index));
  }
  for (std::uint32_t index = 0; index < scalars_.size(); ++index) {
    scalars.push_back(body.boundary_scalar(index, scalars_[index].value()));
  }
}

}  // namespace lockstep
