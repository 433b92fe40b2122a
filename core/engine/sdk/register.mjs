// Node loads this before a block. `require` finds the SDK through NODE_PATH, but `import` needs these hooks.
import module from 'node:module';

if (module.registerHooks) module.registerHooks(await import('./loader.mjs'));
else module.register('./loader.mjs', import.meta.url);
