// Some existing orchestrations include this, and use nothing from it.
#pragma once
