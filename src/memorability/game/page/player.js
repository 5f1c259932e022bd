// Sound output. Clips are decoded whole before they start, so none can stall half-way.

const FADE_S = 0.01;
const BEEP = { hertz: 660, level: 0.08, seconds: 0.15, everySeconds: 0.5 };

export class Player {
  #context = new AudioContext();
  #source = null;

  constructor() {
    // Without this an iPhone's ring switch mutes the game.
    if (navigator.audioSession) navigator.audioSession.type = "playback";
    // Browsers hold sound back until a touch or key, and again after a call or a locked screen.
    for (const type of ["click", "keydown"]) {
      addEventListener(type, () => this.#context.resume(), { capture: true });
    }
  }

  /** The decoded sound, or null if this browser cannot decode it. */
  decode = (bytes) => this.#context.decodeAudioData(bytes).catch(() => null);

  /** Play a sound in place of any other, looped to `seconds` if given. Resolves at its end. */
  play(buffer, seconds = buffer.duration) {
    this.stop();
    if (seconds < 2 * FADE_S) return Promise.resolve();
    const now = this.#context.currentTime;
    const fade = new GainNode(this.#context);
    fade.gain
      .setValueAtTime(0, now)
      .linearRampToValueAtTime(1, now + FADE_S)
      .setValueAtTime(1, now + seconds - FADE_S)
      .linearRampToValueAtTime(0, now + seconds);
    const source = new AudioBufferSourceNode(this.#context, {
      buffer,
      loop: seconds > buffer.duration,
    });
    source.connect(fade).connect(this.#context.destination);
    source.start(now);
    source.stop(now + seconds);
    this.#source = source;
    return new Promise((resolve) => source.addEventListener("ended", resolve));
  }

  stop() {
    this.#source?.stop();
    this.#source = null;
  }

  beeps(count) {
    const { sampleRate } = this.#context;
    const length = Math.round(count * BEEP.everySeconds * sampleRate);
    const buffer = new AudioBuffer({ length, sampleRate });
    const samples = buffer.getChannelData(0);
    for (let index = 0; index < length; index++) {
      const time = (index / sampleRate) % BEEP.everySeconds;
      const envelope = time < BEEP.seconds ? Math.sin((Math.PI * time) / BEEP.seconds) : 0;
      samples[index] = BEEP.level * envelope * Math.sin(2 * Math.PI * BEEP.hertz * time);
    }
    return this.play(buffer);
  }
}
