// UnoCSS fetches the stylesheets of web fonts whenever it is loaded, and under CI it gives up if it can't.
// With no network, this answers for those hosts with a stylesheet that has no fonts.
const STYLESHEET = /^https:\/\/(fonts\.(googleapis\.com|bunny\.net)|api\.(fontshare\.com|fonts\.coollabs\.io))\//;

const { fetch } = globalThis;
globalThis.fetch = (request, ...rest) =>
  STYLESHEET.test(request?.url ?? request)
    ? Promise.resolve(new Response("", { headers: { "content-type": "text/css" } }))
    : fetch(request, ...rest);
