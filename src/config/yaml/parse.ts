// Feeds a text to the library's parser one token at a time, so that a limit stops the work where it is exceeded.
import { CST, Lexer, type LineCounter, Parser } from 'yaml';
import { type CollectionToken, TreeComposer } from './compose.ts';
import { MAX_DEPTH, MAX_HELD_TOKENS, TOO_DEEP } from './limits.ts';
import { type TreeNode, YamlError } from './tree.ts';

/** A collection with fewer tokens is folded along with its parent, because each fold has a fixed cost. */
const MIN_FOLDED_TOKENS = 16;

/** The library reads the directives again at each fold, and a file needs hardly any. */
const MAX_DIRECTIVES = 8;

const TOO_LONG = `A list or mapping must not have more than ${MAX_HELD_TOKENS} tokens, such as entries, commas and line breaks`;

/** A collection that has begun and not yet ended. */
interface OpenCollection {
  readonly token: CollectionToken;
  /** How many tokens the parser held when the collection began. */
  readonly heldBefore: number;
}

/** Throws a `YamlError`. Tells `lines` where each line begins, as far as the text was read. */
export function parseTree(source: string, lines: LineCounter): TreeNode {
  const parser = new Parser(lines.addNewLine);
  const composer = new TreeComposer(source);
  const topLevel: CST.Token[] = [];
  const directives: CST.Token[] = [];
  /** The parser's stack without the document at its bottom, and without a scalar at its top. */
  const open: OpenCollection[] = [];
  let held = 0;

  /** Returns false at a syntax error, after which the rest of the text does not matter. */
  function foldEndedCollections(): boolean {
    for (let last = open.at(-1); last && last.token !== parser.stack[open.length]; last = open.at(-1)) {
      open.pop();
      if (held - last.heldBefore < MIN_FOLDED_TOKENS) continue;
      if (!composer.fold(last.token, directives)) return false;
      held = last.heldBefore + 1;
    }
    return true;
  }

  function trackNewCollections(): void {
    for (
      let token = parser.stack[open.length + 1];
      CST.isCollection(token);
      token = parser.stack[open.length + 1]
    ) {
      if (open.push({ token, heldBefore: held }) > MAX_DEPTH) throw new YamlError(token.offset, TOO_DEEP);
    }
  }

  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(source)) {
    for (const token of parser.next(lexeme)) {
      topLevel.push(token);
      if (token.type === 'directive' && directives.push(token) > MAX_DIRECTIVES)
        throw new YamlError(token.offset, `The file must not have more than ${MAX_DIRECTIVES} directives`);
    }
    // The lexer announces each plain scalar with a marker, which is not a token.
    if (lexeme !== CST.SCALAR && ++held > MAX_HELD_TOKENS) throw new YamlError(parser.offset, TOO_LONG);
    if (!foldEndedCollections()) break;
    trackNewCollections();
  }
  return composer.finish([...topLevel, ...parser.end()]);
}
