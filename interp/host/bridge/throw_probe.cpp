// By the time an exception is caught, the stack that threw it is gone. But the search for a handler
// comes first, and asks the type of each whether it matches. This type takes a backtrace then.
#include <warplit-host/src/ffi.rs.h>

#include <typeinfo>

namespace warplit {

struct ThrowProbeType final : std::type_info {
  ThrowProbeType() noexcept : type_info("N7warplit10ThrowProbeE") {}
  bool __do_catch(const type_info *, void **, unsigned) const override {
    note_backtrace();
    return false;
  }
};

// It is typeid(ThrowProbe), so it cannot be in a file that uses that.
ThrowProbeType ThrowProbeInfo asm("_ZTIN7warplit10ThrowProbeE");

} // namespace warplit
