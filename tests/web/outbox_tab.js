// Sets up one tab of test_outbox_model.py. Each request that changes something waits until the test lets it go.
({ url, token, photo }) => {
  const { outbox } = new Airlock({ url, token, pollMs: 1000 });
  outbox.subscribe(() => {});
  const waiting = [];
  let isGated = true;

  /** Resolves with a fate for the request, and a function to call when it is over. */
  const gate = () =>
    isGated ? new Promise((resolve) => waiting.push(resolve)) : Promise.resolve(["arrives", () => {}]);

  const send = fetch;
  window.fetch = async (address, options) => {
    if (options.method === "GET" || !address.pathname.includes("/uploads")) return send(address, options);
    const [fate, over] = await gate();
    try {
      // An abort does not call back a request that has left.
      const response = fate !== "lost" && (await send(address, { ...options, signal: null }));
      options.signal.throwIfAborted();
      if (fate === "arrives") return response;
      throw new TypeError("Failed to fetch");
    } finally {
      over();
    }
  };

  window.XMLHttpRequest = class extends XMLHttpRequest {
    async send(body) {
      [this.fate, this.over] = await gate();
      if (this.fate === "lost" || this.isAborted) return (this.onloadend(), this.over());
      this.addEventListener("loadend", this.over);
      super.send(body);
    }
    abort() {
      this.isAborted = true;
      if (this.fate) super.abort();
      else this.onloadend();
    }
    get status() {
      return this.fate === "arrives" ? super.status : 0;
    }
  };

  const itemOf = (name) => outbox.state.items.find((item) => item.name === name);

  window.tab = {
    rows: () => outbox.state.items.map(({ name, stage, cancelTooLate }) => ({ name, stage, cancelTooLate })),
    isLoaded: () => !outbox.state.loading,
    /** Whether a request is waiting, or else none is about to. */
    isReady() {
      const stages = outbox.state.items.map(({ stage }) => stage);
      if (waiting.length > 0) return true;
      // This ends a back-off early.
      if (stages.includes("retrying")) dispatchEvent(new Event("online"));
      return !stages.includes("sending") && !stages.includes("retrying");
    },
    isMatched: (name) => Boolean(itemOf(name)?.task?.ticket) || itemOf(name)?.stage === "approved",
    // Each choice has a new date, as on a phone.
    choose: (name, padding) =>
      outbox.add(new File([new Uint8Array(photo), name, new Uint8Array(padding)], name)),
    pause: (name) => itemOf(name)?.task?.pause(),
    resume: (name) => itemOf(name)?.task?.resume(),
    cancel(name) {
      const item = itemOf(name);
      if (!item || ["approved", "cancelled"].includes(item.stage)) return false;
      void outbox.cancel(item);
      return true;
    },
    release: (fate) => waiting.length && new Promise((over) => waiting.shift()([fate, over])),
    openGate() {
      isGated = false;
      while (waiting.length) tab.release("arrives");
    },
  };
};
