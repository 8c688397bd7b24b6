// Names that need demangling. Linked, but never run.
volatile int sink;

namespace outer
{
template <typename Left, typename Right> struct PairWithALongName {
};
template <int Depth> struct Nest {
    using Type = PairWithALongName<typename Nest<Depth - 1>::Type, Nest<Depth>>;
};
template <> struct Nest<0> {
    using Type = int;
};
template <typename Type> __attribute__((noinline)) int visit(int value)
{
    return value * sink;
}

struct Meter {
    __attribute__((noinline)) int read(int channel) const
    {
        return channel + sink;
    }
};
} // namespace outer

// Once inlined, and once out of line.
static inline __attribute__((always_inline)) int local(int value)
{
    return value - sink;
}
int (*volatile pointer)(int) = local;

extern "C" {
__attribute__((noinline)) int f(int value)
{
    return value & sink;
}
}

int main()
{
    return outer::visit<outer::Nest<200>::Type>(sink) + outer::Meter().read(sink) + local(sink) +
           pointer(sink) + f(sink);
}
