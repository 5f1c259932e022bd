// Sound output. Clips are decoded whole before they start, so none can stall half-way.

const FADE_S = 0.01;
const WATCH_MS = 50;
const STALLED_AFTER_WATCHES = 60;

export class Player {
  #context = new AudioContext();
  #finish = null;
  #screenLock = null;
  /** Whether a call, a locked screen or a lost device has stopped a sound. */
  interrupted = false;

  constructor() {
    // Without this an iPhone's ring switch mutes the game.
    if (navigator.audioSession) navigator.audioSession.type = "playback";
    // Browsers hold sound back until a touch or key.
    for (const type of ["click", "keydown"]) {
      addEventListener(type, () => this.#wake(), { capture: true });
    }
  }

  #wake() {
    if (this.#context.state === "closed") return;
    this.#context.resume().catch(() => {});
    // The browser takes the lock away whenever the page is hidden.
    this.#screenLock ??= navigator.wakeLock?.request("screen").then(
      (lock) => Object.assign(lock, { onrelease: () => (this.#screenLock = null) }),
      () => (this.#screenLock = null),
    );
  }

  /** Let the device rest. */
  async close() {
    this.#context.close();
    (await this.#screenLock)?.release();
  }

  /** The decoded sound, or null if this browser cannot decode it. */
  decode = async (blob) => this.#context.decodeAudioData(await blob.arrayBuffer()).catch(() => null);

  /**
   * Play a sound in place of any other, looped to `seconds` if given. `onTime` follows its clock.
   * Resolves with true at its end, or with false if it was cut short.
   */
  play(buffer, { seconds = buffer.duration, onTime } = {}) {
    this.stop();
    if (seconds < 2 * FADE_S) return Promise.resolve(true);
    const context = this.#context;
    const now = context.currentTime;
    const fade = new GainNode(context);
    fade.gain
      .setValueAtTime(0, now)
      .linearRampToValueAtTime(1, now + FADE_S)
      .setValueAtTime(1, now + seconds - FADE_S)
      .linearRampToValueAtTime(0, now + seconds);
    const source = new AudioBufferSourceNode(context, { buffer, loop: seconds > buffer.duration });
    source.connect(fade).connect(context.destination);
    source.start(now);
    source.stop(now + seconds);

    return new Promise((resolve) => {
      const finish = (whole) => {
        clearInterval(watch);
        source.onended = context.onstatechange = this.#finish = null;
        fade.disconnect();
        resolve(whole);
      };
      const interrupt = () => {
        this.interrupted = true;
        finish(false);
      };
      // After a call, Safari may say that it is running while its clock stands still.
      let [time, stalled] = [now, 0];
      const watch = setInterval(() => {
        [time, stalled] = [context.currentTime, context.currentTime > time ? 0 : stalled + 1];
        onTime?.(time - now);
        if (stalled > STALLED_AFTER_WATCHES) interrupt();
      }, WATCH_MS);
      context.onstatechange = () => context.state !== "running" && interrupt();
      source.onended = () => finish(true);
      this.#finish = finish;
    });
  }

  stop() {
    this.#finish?.(false);
  }

  /** An interrupted context may never sound again. Call this straight after a touch or key. */
  recover() {
    if (!this.interrupted) return;
    this.#context.close().catch(() => {});
    this.#context = new AudioContext();
    this.interrupted = false;
    this.#wake();
  }
}
