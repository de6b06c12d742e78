// CoreTaskArgsWithDeps comes with the rest of the orchestration interface.
#pragma once

#include "pto_orchestration_api.h"
