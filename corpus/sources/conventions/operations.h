// What kernel.cpp does with its tensors `from` and `to`, and its scalar `n`.
#pragma once

enum Operation {
  NOTHING,
  COPY,            // to = from
  ACCUMULATE,      // to += from
  ADD_NUMBER,      // to = from + n
  MASKED_EXP,      // to[i] = exp(from[i]) * (i < n)
  STAMP,           // to[16 * (3 * block + lane)] = 10 * block + lane
  DESCRIBE,        // to = from's start_offset, rank, first size, dtype and first byte
  SUM_SCALARS,     // to[0] = the sum of n and the 14 scalars after it
  STORE_AT,        // the float at address n = 5
  LOAD_AT,         // to[0] = the float at address n
  WRITE_FROM,      // from[0] = n
  FOLLOW_INDEX,    // to[0] = a byte that lies from[0] EiB past `to`
  BARRIER,         // all blocks meet, spinning; then to[16 * block] = how many came
  WAIT_FOR_GO,     // from[1 + block] = 1, then spin until from[0] is set
  AWAIT,           // complete when from[0] is at least n
  NOTIFY,          // from[0] += n
  FREQUENCY,       // to[0] = the rate of the chip's counter
  THROW,
  CRASH,
  EXIT,
  SPIN,
};
