// The device functions that Clang's CUDA headers lack or get wrong.
#pragma once
