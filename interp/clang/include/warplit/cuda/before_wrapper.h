// Sets aside the parts of Clang's CUDA headers that we replace.
#pragma once
