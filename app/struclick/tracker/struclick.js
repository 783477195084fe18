// STRUCLICK's tracker. Add to every page: <script src="/struclick.js" defer></script>
//
// A click on a #fragment or on a link to another site sends no request to this site. For each such click, this script
// requests /struclick-click, so that the access log records it. It sets no cookie and sends no identifier.
(() => {
  "use strict";
  const directory = document.currentScript?.dataset.folder ?? "/";
  const endpoint = location.origin + directory.replace(/\/?$/, "/") + "struclick-click";

  function reportClick(event) {
    if (!event.isTrusted || event.button > 1) return;
    const anchor = event.composedPath().find((node) => node.matches?.("a[href], area[href]"));
    if (!anchor) return;
    const href = anchor.getAttribute("href");
    let link;
    try {
      link = new URL(href, document.baseURI);
    } catch {
      return;
    }
    if (!/^https?:$/.test(link.protocol) || (link.origin === location.origin && !link.hash)) return;
    const parameters = new URLSearchParams({
      page: location.origin + location.pathname + location.search,
      link: link.href,
      referrer: document.referrer,
    });
    // With keepalive the request outlives the page, and the click does not wait for it.
    fetch(`${endpoint}?${parameters}`, { keepalive: true, cache: "no-store", credentials: "omit", redirect: "manual" })
      .catch(() => {});
  }

  // The capture phase also sees clicks whose propagation the page stops.
  addEventListener("click", reportClick, true);
  addEventListener("auxclick", reportClick, true);
})();
