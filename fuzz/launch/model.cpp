#include "fuzz/launch/model.h"

namespace lockstep::fuzz {

bool LaunchModel::is_doomed() const {
  return !context->can_run || total == step || !total->elements || !step->elements;
}

void LaunchModel::run(Expected& expected) const {
  if (!is_doomed()) {
    for (std::size_t index = 0; index < step->elements->size(); ++index) {
      (*total->elements)[index] += factor * (*step->elements)[index];
    }
    return;
  }
  expected.refused_if(!context->can_run, LOCKSTEP_INVALID_STATE);
  if (context->can_run) {
    for (const TensorModel* tensor : {total, step}) {
      expected.refused_if(!tensor->live || total == step, LOCKSTEP_INVALID_ARGUMENT)
          .refused_if(tensor->live && !tensor->elements, LOCKSTEP_UNINITIALIZED_READ);
    }
  }
  fail();
}

void LaunchModel::fail() const {
  context->can_run = false;
  if (context->state == LOCKSTEP_CONTEXT_READY) context->state = LOCKSTEP_CONTEXT_POISONED;
}

CaptureModel::Past& CaptureModel::append(lockstep_stream stream) {
  Past& past = past_of_stream_[stream];
  past.insert(operations_++);
  return past;
}

void CaptureModel::record(lockstep_event event, lockstep_stream stream) {
  past_of_event_[event] = append(stream);
}

void CaptureModel::wait(lockstep_stream stream, lockstep_event event) {
  append(stream).merge(Past(past_of_event_.at(event)));
}

void CaptureModel::launch(const LaunchModel& launch, lockstep_stream stream) {
  append(stream);
  launches_.push_back(launch);
}

}  // namespace lockstep::fuzz
