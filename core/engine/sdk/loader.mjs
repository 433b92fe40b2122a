import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { compileFunction } from 'node:vm';

const SDK = '@codebolt/codeboltjs';
const ours = new URL('index.cjs', import.meta.url);

/** An SDK that the block has installed comes first. */
export function resolve(specifier, context, next) {
  if (specifier === SDK && createRequire(context.parentURL).resolve(SDK) === fileURLToPath(ours)) {
    return { url: ours.href, shortCircuit: true };
  }
  return next(specifier, context);
}

/** A block's own file may use `import`, whatever the project around it says in its package.json. */
export function load(url, context, next) {
  const own = url.startsWith('file:') && url.endsWith('.js') && !url.includes('/node_modules/');
  return next(url, own && context.format !== 'module' && isModule(url) ? { ...context, format: 'module' } : context);
}

function isModule(url) {
  try {
    compileFunction(readFileSync(new URL(url), 'utf8'));
    return false;
  } catch (error) {
    return /import|export|await/.test(error.message);
  }
}
