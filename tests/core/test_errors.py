import pickle

from wetread.core.errors import InputError


def test_a_remedy_that_names_options_can_be_replaced_even_after_a_worker_sent_it():
    error = pickle.loads(pickle.dumps(InputError("a--b.zip: holds two. Really.", "Use --series.")))
    assert str(error) == "a--b.zip: holds two. Really. Use --series."
    assert error.without_options("Click one.") == "a--b.zip: holds two. Really. Click one."
    assert InputError("Is empty. Fill it.").without_options("Click one.") == "Is empty. Fill it."
