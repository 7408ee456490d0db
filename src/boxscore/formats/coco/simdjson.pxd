# The part of simdjson's On-Demand interface that the record reader uses. Every `get` returns 0 on success.
from libc.stdint cimport int64_t

cdef extern from "simdjson.h" namespace "simdjson" nogil:
    const size_t SIMDJSON_PADDING

    cppclass Text "std::string_view":
        const char* data()
        size_t size()

    cppclass Result "simdjson::simdjson_result" [T]:
        int get(T&)

    ctypedef bint Flag "bool"
    ctypedef const char* Location "const char*"

    enum Type "simdjson::ondemand::json_type":
        ARRAY "simdjson::ondemand::json_type::array"
        OBJECT "simdjson::ondemand::json_type::object"

    cppclass Array "simdjson::ondemand::array"
    cppclass Object "simdjson::ondemand::object"

    cppclass Value "simdjson::ondemand::value":
        Result[Type] type()
        Result[Array] get_array()
        Result[Object] get_object()
        Result[double] get_double()
        Result[int64_t] get_int64()
        Result[Flag] get_bool()
        Result[Flag] is_null()
        Result[Text] get_string()

    cppclass RawKey "simdjson::ondemand::raw_json_string":
        const char* raw()

    cppclass Member "simdjson::ondemand::field":
        RawKey key()
        Result[Text] unescaped_key(bint)
        Value& value()

    cppclass Elements "simdjson::ondemand::array_iterator":
        bint has_more "operator!=" (Elements&)
        Result[Value] current "operator*" ()
        void advance "operator++" ()

    cppclass Members "simdjson::ondemand::object_iterator":
        bint has_more "operator!=" (Members&)
        Result[Member] current "operator*" ()
        void advance "operator++" ()

    cppclass Array "simdjson::ondemand::array":
        Result[Elements] begin()

    cppclass Object "simdjson::ondemand::object":
        Result[Members] begin()

    cppclass Document "simdjson::ondemand::document":
        Result[Array] get_array()
        bint at_end()
        Result[Location] current_location()

    cppclass Parser "simdjson::ondemand::parser":
        Result[Document] iterate(const char*, size_t, size_t)
