// The Dream Chamber's tone. The server names the pitches; this only sounds them.

const VOICES = 4;
const GLIDE_SECONDS = 0.6;
const FULL_GAIN = 0.3;

let context = null;
let voices = [];

function start() {
  context = new AudioContext();
  voices = Array.from({ length: VOICES }, (_, n) => {
    // A little out of tune with each other, so that they beat slowly.
    const tone = new OscillatorNode(context, { type: "triangle", frequency: 55, detune: n % 2 ? 4 : -4 });
    const level = new GainNode(context, { gain: 0 });
    tone.connect(level).connect(context.destination);
    tone.start();
    return { tone, level };
  });
  // A browser keeps a page silent until it is touched.
  for (const kind of ["keydown", "pointerup"]) addEventListener(kind, () => context.resume(), true);
}

export function sound({ hertz, loudness }) {
  if (!context && hertz.length) start();
  voices.forEach(({ tone, level }, n) => {
    const gain = n < hertz.length ? (FULL_GAIN * loudness) / hertz.length : 0;
    if (gain) tone.frequency.setTargetAtTime(hertz[n], context.currentTime, GLIDE_SECONDS);
    level.gain.setTargetAtTime(gain, context.currentTime, GLIDE_SECONDS);
  });
}
