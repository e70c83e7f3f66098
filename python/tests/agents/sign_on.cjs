// An OpenID Connect provider on loopback for the app at the given address. It prints its own, and takes any password.
const { createServer } = require("node:http");
const { pathToFileURL } = require("node:url");

const server = createServer().listen(0, "127.0.0.1", async () => {
  const { default: Provider } = await import(pathToFileURL(require.resolve("oidc-provider")));
  const issuer = `http://localhost:${server.address().port}`;
  const client = { client_id: "office", client_secret: "office-secret", redirect_uris: [`${process.argv[2]}/back`], token_endpoint_auth_method: "client_secret_post" };
  const provider = new Provider(issuer, { clients: [client], pkce: { required: () => false } });
  // Its own pages would load a font from elsewhere.
  provider.use(async (context, next) => {
    await next();
    if (typeof context.body === "string") context.body = context.body.replace(/@import url\([^)]*\);/g, "");
  });
  server.on("request", provider.callback());
  console.log(`Issuer: ${issuer}`);
});
