// Runs firmware on rp2040js until it reaches an address, and saves a range of its memory.
// usage: node rp2040.mjs IMAGE END ADDRESS SIZE OUTPUT
// The image is of the flash, and begins with its vector table, since the model has no boot ROM.
// It prints the number of instructions that ran.
import { readFileSync, writeFileSync } from "node:fs";
import { ConsoleLogger, LogLevel, Simulator } from "rp2040js";

const FLASH = 0x10000000;
const TIMER_PAGE = 0x40054;
const CYCLE_NANOSECONDS = 8;
const LIMIT_NANOSECONDS = 5e9;

const [image, ...rest] = process.argv.slice(2);
const [end, address, size] = rest.map(Number);
const { rp2040, clock } = new Simulator();
const { core } = rp2040;
rp2040.logger = new ConsoleLogger(LogLevel.Error);
rp2040.flash.set(readFileSync(image));
core.VTOR = FLASH;
core.reset();

// The model rounds an alarm's wait down, so it rings a microsecond before the count reaches it. The
// runtime would then take its slow path for every sample, which on a chip it does not.
for (const { clockAlarm } of rp2040.peripherals[TIMER_PAGE].alarms) {
  const schedule = clockAlarm.schedule.bind(clockAlarm);
  clockAlarm.schedule = (wait) => schedule(wait + ((1000 - (clock.nanos % 1000)) % 1000));
}

let instructions = 0;
while (core.PC !== end && clock.nanos < LIMIT_NANOSECONDS) {
  if (core.waiting) {
    clock.tick(clock.nanosToNextAlarm || LIMIT_NANOSECONDS);
  } else {
    clock.tick(core.executeInstruction() * CYCLE_NANOSECONDS);
    instructions += 1;
  }
}
writeFileSync(rest[3], Uint8Array.from({ length: size }, (_, i) => rp2040.readUint8(address + i)));
console.log(instructions);
