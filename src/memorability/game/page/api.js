// Requests to the server. Each one is safe to repeat, so a failed one is tried until it gets through.

const TIMEOUT_MS = 60_000;
const ANSWER_TIMEOUT_MS = 10_000;
const LONGEST_WAIT_MS = 4_000;
const TRY_LATER = [408, 429];

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export class Api {
  #failing = 0;

  constructor(key, showOffline) {
    this.key = key;
    this.showOffline = showOffline;
  }

  get = (path) => this.#persist(path, {}, "json", TIMEOUT_MS);

  bytes = (path) => this.#persist(path, {}, "arrayBuffer", TIMEOUT_MS);

  post = (path, body) =>
    this.#persist(path, { method: "POST", body: JSON.stringify(body) }, "json", ANSWER_TIMEOUT_MS);

  async #persist(path, options, readAs, timeoutMs) {
    let failures = 0;
    try {
      for (;;) {
        try {
          return await this.#once(path, options, readAs, timeoutMs);
        } catch (error) {
          if (error instanceof Refusal) throw error;
        }
        if (failures++ === 0) this.#failing++;
        this.showOffline(true);
        // The random part keeps a roomful of participants from returning all at once.
        await sleep(Math.min(LONGEST_WAIT_MS, 250 * 2 ** failures) * (0.5 + Math.random() / 2));
      }
    } finally {
      if (failures) this.showOffline(--this.#failing > 0);
    }
  }

  async #once(path, options, readAs, timeoutMs) {
    const response = await fetch(`api/${path}`, {
      ...options,
      headers: { Authorization: `Bearer ${this.key}`, "Content-Type": "application/json" },
      signal: AbortSignal.timeout(timeoutMs),
    });
    if (response.ok) return response[readAs]();
    if (response.status >= 500 || TRY_LATER.includes(response.status)) throw new Error("try later");
    const body = await response.json().catch(() => ({}));
    throw new Refusal(response.status, body.detail ?? `The server answered ${response.status}.`);
  }
}
