//! Generic instances, closures and an async function, in a program with no library.
#![no_std]
#![no_main]

use core::future::Future;
use core::pin::Pin;
use core::ptr::{null, read_volatile, write_volatile};
use core::task::{Context, RawWaker, RawWakerVTable, Waker};

static mut PORT: u32 = 1;

#[inline(always)]
fn exchange(value: u32) -> u32 {
    unsafe {
        write_volatile(core::ptr::addr_of_mut!(PORT), value);
        read_volatile(core::ptr::addr_of!(PORT))
    }
}

struct Fir<const TAPS: u32>(u32);

impl<const TAPS: u32> Fir<TAPS> {
    #[inline(never)]
    fn step(&mut self) {
        for tap in 0..TAPS * 100 {
            self.0 = exchange(self.0.wrapping_mul(31) ^ tap);
        }
    }
}

#[inline(never)]
fn repeat(count: u32, work: &dyn Fn(u32) -> u32) {
    for turn in 0..exchange(count) {
        exchange(unsafe { read_volatile(&work) }(turn));
    }
}

async fn blink(count: u32) {
    for turn in 0..count {
        exchange(turn.wrapping_mul(turn) ^ 5); // The body.
    }
}

#[inline(never)]
fn run(task: Pin<&mut dyn Future<Output = ()>>) {
    static NOTHING: RawWakerVTable =
        RawWakerVTable::new(|_| RawWaker::new(null(), &NOTHING), |_| {}, |_| {}, |_| {});
    let waker = unsafe { Waker::from_raw(RawWaker::new(null(), &NOTHING)) };
    let _ = task.poll(&mut Context::from_waker(&waker));
}

#[no_mangle]
pub extern "C" fn main() -> i32 {
    for _ in 0..20 {
        Fir::<16>(exchange(1)).step();
        Fir::<64>(exchange(2)).step();
        repeat(500, &|turn| turn ^ 3);
        repeat(1500, &|turn| turn.wrapping_mul(7));
        run(unsafe { Pin::new_unchecked(&mut blink(exchange(3000))) });
    }
    0
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
