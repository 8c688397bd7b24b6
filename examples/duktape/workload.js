// What a sensor gateway's script might do: parse lines, keep statistics, and send JSON.
// Its value is a function that does so for a number of rounds.
(function (rounds) {
    "use strict";
    var sensors = ["boiler", "intake", "exhaust", "cellar", "roof"];
    var seed = 1;
    var checksum = 0;
    var rejected = 0;

    /** @param {number} limit */
    function random(limit) {
        seed = (seed * 75 + 74) % 65537;
        return seed % limit;
    }

    function receiveLine() {
        var sensor = sensors[random(sensors.length)];
        return random(12) ? sensor + " t=" + random(9000) + " v=" + random(1000) : sensor + " ??";
    }

    /** @param {string} line */
    function parseLine(line) {
        var match = /^(\w+) t=(\d+) v=(\d+)$/.exec(line);
        if (!match) {
            throw new SyntaxError("bad line: " + line);
        }
        return { sensor: match[1], time: Number(match[2]), value: Number(match[3]) };
    }

    /** @param {number[]} values */
    function summarise(values) {
        var sorted = values.slice().sort(function (a, b) { return a - b; });
        var sum = values.reduce(function (total, value) { return total + value; }, 0);
        return { count: values.length, median: sorted[sorted.length >> 1], sum: sum };
    }

    /** @param {string} text */
    function send(text) {
        for (var i = 0; i < text.length; i++) {
            checksum = (checksum * 31 + text.charCodeAt(i)) & 0xffffff;
        }
    }

    function round() {
        var readings = Object.create(null);
        for (var i = 0; i < 40; i++) {
            try {
                var reading = parseLine(receiveLine());
                (readings[reading.sensor] = readings[reading.sensor] || []).push(reading.value);
            } catch (error) {
                rejected += error instanceof SyntaxError ? 1 : NaN;
            }
        }
        var message = Object.keys(readings).map(function (sensor) {
            return { sensor: sensor.toUpperCase(), statistics: summarise(readings[sensor]) };
        });
        send(JSON.stringify(JSON.parse(JSON.stringify(message))));
    }

    for (var done = 0; done < rounds; done++) {
        round();
    }
    return rounds + " rounds, " + rejected + " lines rejected, checksum " + checksum;
});
