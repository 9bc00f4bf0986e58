"""Whether a source file parses, in the languages that we have a grammar for."""

import importlib

import tree_sitter

from controller.retrieval.languages import language_of


def has_errors(path: str, content: bytes) -> bool:
    if (language := language_of(path)) is None:
        return False
    module, function = language.grammar.split(".")
    grammar = tree_sitter.Language(getattr(importlib.import_module(module), function)())
    return tree_sitter.Parser(grammar).parse(content).root_node.has_error
