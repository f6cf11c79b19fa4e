"""Names that Ruby itself defines."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A `class` statement for one of these always reopens it.
CORE_CLASSES = _words("""
    Array BasicObject Class Comparable Date DateTime Dir Enumerable Enumerator Exception FalseClass File Float Hash IO
    Integer Kernel Method Module NilClass Numeric Object Pathname Proc Process Range Regexp Set StandardError String
    Struct Symbol Thread Time TrueClass
""")

# What every object, or every class, responds to.
OBJECT_METHODS = _words("""
    Array Float Integer String __dir__ __method__ __send__ abort alias_method ancestors at_exit attr_accessor
    attr_reader attr_writer autoload binding block_given? caller caller_locations catch class class_eval class_exec
    clone const_defined? const_get const_set define_method define_singleton_method dup enum_for eql? equal? eval exec
    exit extend fail fork format freeze frozen? gem hash include inspect instance_eval instance_exec instance_method
    instance_methods instance_of? instance_variable_defined? instance_variable_get instance_variable_set
    instance_variables is_a? itself kind_of? lambda load loop method method_defined? methods module_eval
    module_function nil? object_id open p pp prepend print printf private private_class_method private_constant proc
    protected public public_send puts raise rand remove_method require require_relative respond_to? send
    singleton_class sleep spawn sprintf system tap then throw to_enum to_s trap undef_method warn
""")

# Of strings, collections, files and the like.
COMMON_METHODS = _words("""
    abs add all? any? append at backtrace basename between? bytes bytesize call capitalize captures cause chars children
    chomp clear close closed? collect compact compact! concat count cover? default delete delete_if detect dig
    directory? dirname downcase drop dump each each_char each_key each_line each_pair each_slice each_value
    each_with_index each_with_object empty? encode encoding end_with? entries eof? except exist? expand_path extname
    fetch file? filter filter_map find find_all first flat_map flatten flush force_encoding gets glob grep group_by
    gsub gsub! has_key? host include? index inject insert invert join key key? keys last length lines ljust lstrip map
    map! match match? max max_by member? merge merge! message min min_by name next none? now one? pack parent parse
    partition path pop port pos push read readline readlines reduce reject reject! replace reverse reverse_each rewind
    rjust round rstrip sample scan scheme seek select select! shift size slice slice! sort sort! sort_by sort_by!
    source split start_with? status step store strftime string strip sub sub! sum synchronize take times to_a to_f
    to_h to_hash to_i to_json to_proc to_set to_str to_sym tr transform_keys transform_values uniq uniq! unpack unshift
    upcase update value values values_at with with_index write zero? zip
""")
