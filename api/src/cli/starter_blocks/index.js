/// <reference path="./codebolt.d.ts" />
// The server supplies this package, so there is nothing to install.
import codebolt from '@codebolt/codeboltjs';

codebolt.onActionBlockInvocation(async ({ params, event }) => {
  console.log(`called for ${event.type}`);
  return { greeting: `Hello, ${params.who}` };
});
