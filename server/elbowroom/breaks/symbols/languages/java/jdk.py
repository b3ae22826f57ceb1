"""The names of Java's own library that code can use without spelling them in an import."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The first words of packages, by custom.
PACKAGE_STARTS = _names("com dev edu io java javax net org")

# The public classes of the packages that are most often imported with a star.
CLASSES = {
    "java.lang": _names("""
        AbstractMethodError Appendable ArithmeticException ArrayIndexOutOfBoundsException
        ArrayStoreException AssertionError AutoCloseable Boolean BootstrapMethodError Byte
        CharSequence Character Class ClassCastException ClassCircularityError ClassFormatError
        ClassLoader ClassNotFoundException ClassValue CloneNotSupportedException Cloneable
        Comparable Compiler Deprecated Double Enum EnumConstantNotPresentException Error Exception
        ExceptionInInitializerError Float FunctionalInterface IO IllegalAccessError
        IllegalAccessException IllegalArgumentException IllegalCallerException
        IllegalMonitorStateException IllegalStateException IllegalThreadStateException
        IncompatibleClassChangeError IndexOutOfBoundsException InheritableThreadLocal
        InstantiationError InstantiationException Integer InternalError InterruptedException
        Iterable LayerInstantiationException LinkageError Long MatchException Math Module
        ModuleLayer NegativeArraySizeException NoClassDefFoundError NoSuchFieldError
        NoSuchFieldException NoSuchMethodError NoSuchMethodException NullPointerException Number
        NumberFormatException Object OutOfMemoryError Override Package Process ProcessBuilder
        ProcessHandle Readable Record ReflectiveOperationException Runnable Runtime RuntimeException
        RuntimePermission SafeVarargs ScopedValue SecurityException SecurityManager Short
        StackOverflowError StackTraceElement StackWalker StrictMath String StringBuffer
        StringBuilder StringIndexOutOfBoundsException SuppressWarnings System Thread ThreadDeath
        ThreadGroup ThreadLocal Throwable TypeNotPresentException UnknownError UnsatisfiedLinkError
        UnsupportedClassVersionError UnsupportedOperationException VerifyError VirtualMachineError
        Void WrongThreadException
    """),
    "java.io": _names("""
        BufferedInputStream BufferedOutputStream BufferedReader BufferedWriter ByteArrayInputStream
        ByteArrayOutputStream CharArrayReader CharArrayWriter CharConversionException Closeable
        Console DataInput DataInputStream DataOutput DataOutputStream EOFException Externalizable
        File FileDescriptor FileFilter FileInputStream FileNotFoundException FileOutputStream
        FilePermission FileReader FileWriter FilenameFilter FilterInputStream FilterOutputStream
        FilterReader FilterWriter Flushable IOError IOException InputStream InputStreamReader
        InterruptedIOException InvalidClassException InvalidObjectException LineNumberInputStream
        LineNumberReader NotActiveException NotSerializableException ObjectInput ObjectInputFilter
        ObjectInputStream ObjectInputValidation ObjectOutput ObjectOutputStream ObjectStreamClass
        ObjectStreamConstants ObjectStreamException ObjectStreamField OptionalDataException
        OutputStream OutputStreamWriter PipedInputStream PipedOutputStream PipedReader PipedWriter
        PrintStream PrintWriter PushbackInputStream PushbackReader RandomAccessFile Reader
        SequenceInputStream Serial Serializable SerializablePermission StreamCorruptedException
        StreamTokenizer StringBufferInputStream StringReader StringWriter SyncFailedException
        UTFDataFormatException UncheckedIOException UnsupportedEncodingException
        WriteAbortedException Writer
    """),
    "java.util": _names("""
        AbstractCollection AbstractList AbstractMap AbstractQueue AbstractSequentialList AbstractSet
        ArrayDeque ArrayList Arrays Base64 BitSet Calendar Collection Collections Comparator
        ConcurrentModificationException Currency Date Deque Dictionary DoubleSummaryStatistics
        DuplicateFormatFlagsException EmptyStackException EnumMap EnumSet Enumeration EventListener
        EventListenerProxy EventObject FormatFlagsConversionMismatchException Formattable
        FormattableFlags Formatter FormatterClosedException GregorianCalendar HashMap HashSet
        Hashtable HexFormat IdentityHashMap IllegalFormatCodePointException
        IllegalFormatConversionException IllegalFormatException IllegalFormatFlagsException
        IllegalFormatPrecisionException IllegalFormatWidthException IllformedLocaleException
        InputMismatchException IntSummaryStatistics InvalidPropertiesFormatException Iterator
        LinkedHashMap LinkedHashSet LinkedList List ListIterator ListResourceBundle Locale
        LongSummaryStatistics Map MissingFormatArgumentException MissingFormatWidthException
        MissingResourceException NavigableMap NavigableSet NoSuchElementException Objects Observable
        Observer Optional OptionalDouble OptionalInt OptionalLong PrimitiveIterator PriorityQueue
        Properties PropertyPermission PropertyResourceBundle Queue Random RandomAccess
        ResourceBundle Scanner SequencedCollection SequencedMap SequencedSet
        ServiceConfigurationError ServiceLoader Set SimpleTimeZone SortedMap SortedSet Spliterator
        Spliterators SplittableRandom Stack StringJoiner StringTokenizer TimeZone Timer TimerTask
        TooManyListenersException TreeMap TreeSet UUID UnknownFormatConversionException
        UnknownFormatFlagsException Vector WeakHashMap
    """),
}

_THROWABLE = _names("""
    addSuppressed fillInStackTrace getCause getLocalizedMessage getMessage getStackTrace
    getSuppressed initCause printStackTrace setStackTrace
""")

# All that these bases give to a class. Any other base from outside may give anything.
METHODS = {
    "AutoCloseable": _names("close"),
    "Callable": _names("call"),
    "Cloneable": _names(""),
    "Closeable": _names("close"),
    "Comparable": _names("compareTo"),
    "Enum": _names("compareTo describeConstable getDeclaringClass name ordinal valueOf values"),
    "Exception": _THROWABLE,
    "Iterable": _names("forEach iterator spliterator"),
    "Object": _names("clone equals finalize getClass hashCode notify notifyAll toString wait"),
    "Runnable": _names("run"),
    "RuntimeException": _THROWABLE,
    "Serializable": _names(""),
}
