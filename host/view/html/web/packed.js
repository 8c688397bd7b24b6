// Reads the runs of numbers that view/html/packed.c writes.
/* exported Packed */
"use strict";

const PACKED_BASE = 32;
const DIGIT_OF_LETTER = new Uint8Array(128);
[..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"].forEach((letter, digit) => {
  DIGIT_OF_LETTER[letter.charCodeAt(0)] = digit;
});

class Packed {
  /** @param {string} text */
  constructor(text) {
    this.letters = new TextEncoder().encode(text);
    this.at = 0;
  }

  get isAtEnd() {
    return this.at >= this.letters.length;
  }

  next() {
    const { letters } = this;
    let value = 0;
    for (let worth = 1; ; worth *= PACKED_BASE) {
      const digit = DIGIT_OF_LETTER[letters[this.at++]];
      if (!(digit >= PACKED_BASE)) return value + digit * worth;
      value += (digit - PACKED_BASE) * worth;
    }
  }

  nextSigned() {
    const isNegative = DIGIT_OF_LETTER[this.letters[this.at]] & 1;
    const value = this.next();
    return isNegative ? -(value + 1) / 2 : value / 2;
  }

  /** @param {number} length By default, it comes first. */
  nextList(length = this.next()) {
    return Array.from({ length }, () => this.next());
  }
}
