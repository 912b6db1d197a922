// What nvcc always includes, and yet has names that a script may want for itself.
#pragma once

#include <time.h>
