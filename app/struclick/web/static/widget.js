// <struclick-answer> shows the answer to a query, and takes no space if there is none.
(() => {
  if (customElements.get("struclick-answer")) return;
  const endpoint = new URL("api/answer", document.currentScript.src);
  const DEFAULT_LIMIT = 10;
  // A constructed sheet works under a Content-Security-Policy that forbids inline styles.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`
    :host { display: block; }
    :host([hidden]) { display: none; }
    section {
      padding: var(--struclick-padding, 1em 1.25em); overflow-wrap: anywhere;
      border: 1px solid var(--struclick-border-color, #8885); border-radius: var(--struclick-radius, 0.75em);
      background: var(--struclick-background, transparent); color: var(--struclick-color, inherit);
      font: var(--struclick-font);
    }
    h2 { margin: 0 0 0.5em; font-size: 1.2em; }
    h2 span { font-weight: 400; }
    ol { margin: 0; padding-inline-start: 1.75em; }
    ol.single { padding: 0; list-style: none; }
    ol.single bdi { font-size: 1.25em; }
    li { padding: 0.2em 0; }
    p { margin: 0.6em 0 0; }
    p:first-child { margin: 0 0 0.4em; }
    small, h2 span, li::marker { color: var(--struclick-muted-color, color-mix(in srgb, currentColor 72%, transparent)); }
    li small { display: block; }
    a, button { color: var(--struclick-accent-color, light-dark(#3451d1, #9db0ff)); }
    a:not(:hover) { text-decoration: none; }
    button { margin: 0.6em 0.4em 0 0; padding: 0.3em 0.8em; border: 1px solid; border-radius: 1em; background: none; font: inherit; font-size: 0.9em; cursor: pointer; }
    [role="status"] { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
  `);

  function createElement(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.filter(Boolean));
    return element;
  }

  function createItem({ name, urls, fields = {}, value }) {
    const url = urls.find((candidate) => /^https?:\/\//i.test(candidate));
    const parsed = value?.unit ? `${value.number.toLocaleString("en")} ${value.unit}` : (value?.date ?? value?.number);
    const details = Object.entries(fields).map(([field, text]) => `${field}: ${text}`);
    if (parsed !== undefined && String(parsed) !== name) details.unshift(parsed);
    const label = createElement("bdi", {}, url ? createElement("a", { href: url, part: "link" }, name) : name);
    return createElement("li", { part: "item" }, label, details.length && createElement("small", {}, details.join(" · ")));
  }

  class AnswerElement extends HTMLElement {
    static observedAttributes = ["query", "entity-id", "limit", "parameter"];
    #container = document.createElement("div");
    #status = createElement("div", { role: "status" });
    #abortController;

    constructor() {
      super();
      this.attachShadow({ mode: "open" }).append(this.#container, this.#status);
      this.shadowRoot.adoptedStyleSheets = [sheet];
    }

    connectedCallback() {
      const parameter = new URLSearchParams(location.search).get(this.getAttribute("parameter") ?? "q");
      const limit = Number.parseInt(this.getAttribute("limit"), 10);
      const entityId = this.getAttribute("entity-id") ?? "";
      this.#loadAnswer({ q: this.getAttribute("query") ?? parameter ?? "", entity_id: entityId, limit: limit > 0 ? limit : DEFAULT_LIMIT });
    }

    disconnectedCallback() {
      this.#abortController.abort();
      this.#abortController = undefined;
    }

    attributeChangedCallback() {
      if (this.#abortController) this.connectedCallback();
    }

    // Resolves to true if an answer is shown. A newer call cancels an older one.
    async #loadAnswer(parameters) {
      this.#abortController?.abort();
      const { signal } = (this.#abortController = new AbortController());
      let answer = null;
      let totalCount = 0;
      try {
        const response = parameters.q.trim() && (await fetch(`${endpoint}?${new URLSearchParams(parameters)}`, { signal }));
        if (response.ok) [answer, totalCount] = [await response.json(), Number(response.headers.get("x-total-count"))];
      } catch (error) {
        if (!signal.aborted) console.warn(`struclick-answer: ${endpoint} is down, or lacks --allow-origin ${origin}`, error);
      }
      if (signal.aborted) return false;
      this.#container.replaceChildren(answer ? this.#createSection(answer, totalCount, parameters) : "");
      this.#status.textContent = answer ? `${answer.entity} ${answer.intent}: ${answer.items.length} shown` : "";
      this.dispatchEvent(new CustomEvent("struclick-answer", { bubbles: true, detail: answer }));
      return Boolean(answer);
    }

    #createSection(answer, totalCount, parameters) {
      // The button is replaced with the rest of the content, so the focus moves to the element at `selector`.
      const createButton = (label, changes, selector) => {
        const button = createElement("button", { type: "button", part: "button" }, label);
        button.addEventListener("click", async () => {
          if (!(await this.#loadAnswer({ ...parameters, ...changes }))) return;
          Object.assign(this.#container.querySelector(selector) ?? this.#container, { tabIndex: -1 }).focus();
        });
        return button;
      };
      const namesakeButtons = answer.namesakes.map(({ entity, category, entity_id, url }) => {
        const name = category === answer.category ? entity : `${entity} (${category})`;
        const label = name === answer.entity ? `${name} (${url.replace(/^.*?:\/\//, "")})` : name;
        return createButton(label, { q: `${name} ${answer.intent}`, entity_id }, "h2");
      });
      const sites = [...new Set(answer.sources.map((source) => source.site))];
      const shownCount = answer.items.length;
      const subtitle = answer.reverse ? `is listed under “${answer.intent}” in` : answer.intent;
      return createElement(
        "section",
        { part: "box", ariaLabel: `${answer.entity} ${answer.intent}` },
        answer.corrected_query && createElement("p", {}, createElement("small", {}, `Showing results for ${answer.corrected_query}`)),
        createElement("h2", { part: "heading" }, createElement("bdi", {}, answer.entity), " ", createElement("span", {}, subtitle)),
        createElement("ol", { part: "list", className: totalCount === 1 ? "single" : "" }, ...answer.items.map(createItem)),
        totalCount > shownCount && createButton(`Show all ${totalCount}`, { limit: totalCount }, `li:nth-child(${shownCount + 1})`),
        namesakeButtons.length && createElement("p", {}, createElement("small", {}, "Others with this name: "), ...namesakeButtons),
        sites.length && createElement("p", { part: "sources" }, createElement("small", {}, `From ${sites.join(", ")}`)),
      );
    }
  }

  customElements.define("struclick-answer", AnswerElement);
})();
