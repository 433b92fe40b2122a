// Node loads this before a block. `require` finds the SDK through NODE_PATH, but `import` needs these hooks.
import { readFileSync } from 'node:fs';
import { registerHooks } from 'node:module';
import { compileFunction } from 'node:vm';

const SDK = '@codebolt/codeboltjs';
const ours = new URL('index.cjs', import.meta.url);

registerHooks({ resolve, load });

/** An SDK that the block has installed comes first. */
function resolve(specifier, context, next) {
  try {
    return next(specifier, context);
  } catch (error) {
    // An installed SDK that is broken fails in other words, and must not be passed over.
    if (specifier !== SDK || !error.message.startsWith(`Cannot find package '${SDK}'`)) throw error;
    return { url: ours.href, shortCircuit: true };
  }
}

/** A block's own file may use `import`, whatever the project around it says in its package.json. */
function load(url, context, next) {
  const own = url.startsWith('file:') && /\.[jt]s$/.test(url) && !url.includes('/node_modules/');
  if (!own || context.format?.startsWith('module')) return next(url, context);
  const [source, typed] = [readFileSync(new URL(url), 'utf8'), url.endsWith('.ts')];
  const isModule = typed ? /^\s*(import|export)\b(?!\s*\()/m.test(source) : hasModuleSyntax(source);
  return next(url, isModule ? { ...context, format: typed ? 'module-typescript' : 'module' } : context);
}

function hasModuleSyntax(source) {
  try {
    compileFunction(source);
    return false;
  } catch (error) {
    return /import|export|await/.test(error.message);
  }
}
